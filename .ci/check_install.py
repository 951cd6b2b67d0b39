"""Fails unless the installed package runs its demo on the best kernels and on two threads.

With --bundled, OpenMP must also come from the wheel and not from the system.
"""

import platform
import subprocess
import sys
import sysconfig
from importlib.metadata import files
from pathlib import Path

from threadpoolctl import threadpool_info

from tyco import _kernels

site = Path(sysconfig.get_path("platlib")).resolve()
assert Path(_kernels.__file__).resolve().is_relative_to(site), "tyco is not imported from the installed copy"

best = "avx2" if platform.machine().lower() in ("x86_64", "amd64") else "baseline"
assert best == _kernels.SIMD, f"the {_kernels.SIMD} kernels run, not the {best} ones"
assert _kernels.machine.threads_started(2) == 2, "the kernels lost their threads"

if "--bundled" in sys.argv:
    installed = {Path(str(file.locate())).resolve() for file in files("tyco-recsys") or []}
    runtimes = {
        Path(pool["filepath"]).resolve() for pool in threadpool_info() if pool["user_api"] == "openmp"
    }
    assert runtimes & installed, f"OpenMP does not come from the wheel, but from {runtimes}"

command = Path(sysconfig.get_path("scripts"), "tyco")
subprocess.run([command, "info"], check=True)
subprocess.run([command, "demo"], check=True)
