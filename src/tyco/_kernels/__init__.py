"""Compiled kernels: `from tyco._kernels import typicality` gives the best build this processor runs."""

import os
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tyco._kernels import machine
else:
    from tyco._kernels.baseline import machine

LEVELS = ("baseline", "avx2") if machine.has_avx2() else ("baseline",)
"""The SIMD levels that this processor runs, lowest first."""

_asked = os.environ.get("TYCO_SIMD", "").lower() or "avx2"
if _asked not in ("baseline", "avx2"):
    raise ValueError(f"TYCO_SIMD must be 'baseline' or 'avx2', not {_asked!r}")
SIMD = _asked if _asked in LEVELS else "baseline"

if not TYPE_CHECKING:

    def __getattr__(name: str) -> ModuleType:
        if find_spec(f"{__name__}.{SIMD}.{name}") is None:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return import_module(f"{__name__}.{SIMD}.{name}")
