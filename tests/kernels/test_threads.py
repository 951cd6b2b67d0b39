import os
import subprocess
import sys

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from tyco._kernels import machine
from tyco._kernels.threads import Run, serial_blas, usable_cores


def test_openmp_is_compiled_in():
    assert machine.threads_started(3) == 3


def test_threadpoolctl_sets_the_default_thread_count():
    with threadpool_limits(1):
        assert Run.on(None).threads == 1
        assert Run.on(3).threads == 3
    with threadpool_limits(usable_cores() + 5, user_api="openmp"):
        assert Run.on(None).threads == usable_cores()


@pytest.mark.parametrize(
    "rows", [0, 1, 1000, np.array([0, 0, 5, 5, 10**6, 10**6 + 1]), np.arange(0, 5000, 5)]
)
def test_slabs_cover_every_row_once(rows):
    covered = [row for start, stop, _ in Run(2).slabs(rows, 1e6) for row in range(start, stop)]
    assert covered == list(range(rows if isinstance(rows, int) else len(rows) - 1))


def test_long_work_is_cut_up_and_small_work_stays_on_one_thread():
    assert len(list(Run(2).slabs(1000, 1e6))) == 5
    assert list(Run(2).slabs(10, 10)) == [(0, 10, 1)]


def test_blas_is_held_to_one_thread_until_the_last_fit_ends():
    def blas_threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    first, second = serial_blas(), serial_blas()
    with serial_blas():
        if not blas_threads():
            pytest.skip("this BLAS has no thread control")
    with threadpool_limits(2, user_api="blas"):
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert blas_threads() == {1}
        second.__exit__(None, None, None)
        assert blas_threads() == {2}


def test_tyco_simd_lowers_the_level():
    code = "from tyco._kernels import sparse; print(sparse.__name__)"
    printed = subprocess.check_output(
        [sys.executable, "-c", code], env=os.environ | {"TYCO_SIMD": "baseline"}
    )
    assert printed.split() == [b"tyco._kernels.baseline.sparse"]
