"""Rerun the experiments of the TyCo paper and of the ICHM paper."""

from tyco.evaluate.reproduce.run import EXPERIMENTS, Reproduction, reproduce

__all__ = ["EXPERIMENTS", "Reproduction", "reproduce"]
