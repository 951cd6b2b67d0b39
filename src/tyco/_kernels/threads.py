"""How many threads a call gets, and how its work is cut into slabs."""

import math
import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tyco._kernels import machine

SLAB_NANOSECONDS = 1e8  # Python regains control this often, which is what lets Ctrl-C through
SMALL_NANOSECONDS = 2e5  # below this, waking a second thread costs more than it saves


class Slab(NamedTuple):
    """The last three arguments of a kernel."""

    start: int
    stop: int
    threads: int


@dataclass(frozen=True)
class Run:
    """The threads of one call."""

    threads: int

    @classmethod
    def on(cls, n_threads: int | None) -> "Run":
        """`n_threads` as given, else OpenMP's limit, capped by the cores that this process may use."""
        if _process.forked_with_threads:
            return cls(1)
        return cls(int(n_threads or min(machine.thread_limit(), usable_cores())))

    def threads_for(self, nanoseconds: float) -> int:
        """The threads worth starting for this much work."""
        return self.threads if nanoseconds > SMALL_NANOSECONDS else 1

    def scratch(self, floats: int) -> NDArray[np.float32]:
        """A row of at least `floats` for each thread, aligned so that no two share a cache line."""
        return aligned(self.threads, -(-floats // 32) * 32)

    def slabs(self, rows: int | NDArray[Any], nanoseconds: float) -> Iterable[Slab]:
        """Cut rows into slabs of about 100 ms.

        `rows` is their count, or the running total of their work (CSR offsets, say);
        `nanoseconds` is the rough cost of one row, or of one unit of that work.
        """
        count, work = (rows, rows) if isinstance(rows, int) else (len(rows) - 1, int(rows[-1]))
        threads = self.threads_for(work * nanoseconds)
        if work * nanoseconds <= SLAB_NANOSECONDS * threads:
            return [Slab(0, count, threads)] if count else []
        return _cut(rows, count, max(1, int(SLAB_NANOSECONDS * threads / nanoseconds)), threads)


def aligned(rows: int, width: int) -> NDArray[np.float32]:
    """An empty array that starts on a cache line, so that a row lies in as few lines as it can."""
    room = np.empty(rows * width + 16, np.float32)
    skip = -room.__array_interface__["data"][0] % 64 // 4
    return room[skip : skip + rows * width].reshape(rows, width)


def _cut(rows: int | NDArray[Any], count: int, share: int, threads: int) -> Iterator[Slab]:
    start = 0
    while start < count:
        stop = start + share if isinstance(rows, int) else int(np.searchsorted(rows, rows[start] + share))
        stop = min(count, max(stop, start + threads))
        yield Slab(start, stop, threads)
        start = stop


def usable_cores() -> int:
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(allowed, _cgroup_cores() or allowed)


@cache
def _cgroup_cores() -> int | None:
    """The container's CPU quota, under cgroup v2 or v1."""
    for files in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        paths = [Path("/sys/fs/cgroup", file) for file in files]
        if all(os.access(path, os.R_OK) for path in paths):
            quota, period = " ".join(path.read_text() for path in paths).split()
            return math.ceil(int(quota) / int(period)) if quota.isdigit() else None
    return None


class _Process:
    """What is true of the whole process."""

    def __init__(self, forked_with_threads: bool = False) -> None:
        self.forked_with_threads = forked_with_threads
        self.blas_lock = threading.Lock()
        self.blas_users = 0
        self.blas_limit: Any = None


_process = _Process()


def _after_fork() -> None:
    # GNU OpenMP's pool does not survive a fork: a child that asks for two threads waits for ever.
    # Another library may have started that pool, so no child can know that it is safe.
    global _process
    _process = _Process(forked_with_threads=True)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


@contextmanager
def serial_blas() -> Iterator[None]:
    """Hold BLAS to one thread, since its sums depend on the thread count.

    The limit is process-wide, so overlapping fits share it and the last one to leave lifts it.
    """
    process = _process
    with process.blas_lock:
        if process.blas_users == 0:
            process.blas_limit = _blas().limit(limits=1)
        process.blas_users += 1
    try:
        yield
    finally:
        with process.blas_lock:
            process.blas_users -= 1
            if process.blas_users == 0:
                process.blas_limit.restore_original_limits()
