"""Runs the package on another build of its kernels."""

import importlib
import sys
from contextlib import contextmanager
from types import ModuleType

import pytest

from tyco import _kernels

BUILDS = ("tyco._kernels.baseline.", "tyco._kernels.avx2.")


@contextmanager
def at_level(level):
    """Swap that level's kernels into every module that has imported one."""
    owners = [module for name, module in sys.modules.items() if name.startswith(("tyco.", "tests."))]
    with pytest.MonkeyPatch.context() as patch:
        for owner in owners:
            if owner.__name__.startswith(_kernels.__name__):
                continue
            for name, kernel in list(vars(owner).items()):
                if (
                    isinstance(kernel, ModuleType)
                    and kernel.__name__.startswith(BUILDS)
                    and name != "machine"
                ):
                    other = f"tyco._kernels.{level}.{kernel.__name__.rpartition('.')[2]}"
                    patch.setattr(owner, name, importlib.import_module(other))
        yield
