"""What the benchmark scripts share: a clean process, clocks, peak memory and Markdown. Linux only."""

import os
import platform
import signal
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context
from pathlib import Path

THREADS = 2
MIB = 1 << 20


def settle_environment():
    """Give every process started from now on two threads, and let OpenBLAS choose its own best kernels."""
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(name, None)
    for name in ("OMP", "OPENBLAS", "MKL", "RAYON", "LK"):
        os.environ[f"{name}_NUM_THREADS"] = str(THREADS)
    os.environ |= {"LK_NUM_BACKEND_THREADS": str(THREADS), "TQDM_DISABLE": "1"}
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:THREADS])


def isolated(function, *arguments):
    """Call `function` in a new process, so that its memory and thread pools are its own."""
    settle_environment()
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def timed(function, *arguments, **options):
    """The seconds that one call takes, and its result."""
    started = time.perf_counter()
    result = function(*arguments, **options)
    return time.perf_counter() - started, result


def repeated(function, most, seconds):
    """Yield `function()` up to `most` times, starting none after `seconds` have passed."""
    started = time.perf_counter()
    for _ in range(most):
        yield function()
        if time.perf_counter() - started > seconds:
            return


def median_time(function, most=5, seconds=0.5):
    return statistics.median(repeated(lambda: timed(function)[0], most, seconds))


@contextmanager
def signal_waits():
    """Yields a list that fills with the gaps between signals handled: how long Ctrl-C could have to wait."""
    gaps, last = [], time.perf_counter()

    def note(*_):
        nonlocal last
        gaps.append(time.perf_counter() - last)
        last += gaps[-1]

    signal.signal(signal.SIGALRM, note)
    signal.setitimer(signal.ITIMER_REAL, 0.05, 0.05)
    try:
        yield gaps
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        note()


def _field(path, name):
    lines = Path(path).read_text().splitlines()
    return next((line.split(":", 1)[1].strip() for line in lines if line.startswith(name)), "")


def peak_mib():
    """The most memory that this process has held. getrusage would count its parent's too."""
    return int(_field("/proc/self/status", "VmHWM").split()[0]) / 1024


def restart_peak():
    """Forget the peak so far; returns the MiB held now."""
    Path("/proc/self/clear_refs").write_text("5")
    return peak_mib()


def hardware():
    from tyco._kernels import SIMD

    processor = _field("/proc/cpuinfo", "model name") or platform.machine()
    return f"{processor}, {THREADS} threads, {SIMD} kernels, Python {platform.python_version()}"


def figure(value):
    """Three significant digits, with no exponent."""
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}" if value >= 1e-4 else f"{value:.6f}"


def duration(seconds):
    return f"{figure(seconds)} s" if seconds >= 1 else f"{figure(seconds * 1e3)} ms"


def verdict(met):
    return "met" if met else "**missed**"


def print_table(title, header, rows):
    lines = [header, ["---"] * len(header), *rows]
    print(f"\n### {title}\n", *(f"| {' | '.join(map(str, line))} |" for line in lines), sep="\n", flush=True)
