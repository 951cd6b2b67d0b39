"""The kernels as compiled for any processor."""
