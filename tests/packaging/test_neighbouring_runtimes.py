"""Each case runs in a new process, since a hang or an abort is how it would fail."""

import os
import subprocess
import sys

import pytest

OURS = """
import tyco
from tyco._kernels import machine
from tyco.data.generated import demo_sample

ratings = demo_sample().ratings
model = tyco.TyCo(n_threads=2).fit(ratings)
expected = model.predict(ratings.pairs())
assert machine.threads_started(2) == 2
"""

THEIRS = """
import numpy as np
from sklearn.cluster import KMeans

KMeans(3, n_init=1, random_state=0).fit(np.random.default_rng(0).random((2000, 4)))
"""

BOTH_STILL_WORK = """
from threadpoolctl import threadpool_limits

with threadpool_limits(1):
    assert machine.thread_limit() == 1
assert machine.thread_limit() == 2
assert (model.predict(ratings.pairs()) == expected).all()
"""

FORKED_WORKERS = """
import multiprocessing

def same_answers(refit):
    used = tyco.TyCo(n_threads=2).fit(ratings) if refit else model
    return (used.predict(ratings.pairs()) == expected).all() and len(used.recommend()) > 0

with multiprocessing.get_context("fork").Pool(2) as pool:
    assert all(pool.map_async(same_answers, [False, True]).get(60))
"""


def run(*parts):
    environment = os.environ | {"OMP_NUM_THREADS": "2"}
    subprocess.run([sys.executable, "-c", "".join(parts)], env=environment, check=True, timeout=120)


def test_scikit_learns_openmp_may_start_after_ours():
    run(OURS, THEIRS, BOTH_STILL_WORK)


def test_scikit_learns_openmp_may_start_before_ours():
    run(THEIRS, OURS, BOTH_STILL_WORK)


@pytest.mark.skipif(sys.platform != "linux", reason="only on Linux is forking a threaded process supported")
def test_forked_workers_serve_and_fit_after_both_runtimes_started_threads():
    run(THEIRS, OURS, FORKED_WORKERS)
