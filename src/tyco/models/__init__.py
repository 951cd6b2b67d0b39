"""The models: one contract, then one file or folder a model."""
