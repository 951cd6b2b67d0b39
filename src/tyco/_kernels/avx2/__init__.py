"""The kernels as compiled for AVX2 and FMA."""
