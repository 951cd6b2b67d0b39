import copy
import multiprocessing
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from threadpoolctl import threadpool_info

from tests.levels import at_level
from tyco.models.registry import MODELS


def test_the_same_bits_on_any_thread_count(make, model, ratings, items, pairs, threads):
    other = make(n_threads=threads).fit(ratings, items)
    assert_array_equal(other.predict(pairs), model.predict(pairs))
    assert other.recommend(model.users_).rows() == model.recommend(model.users_).rows()


def test_each_simd_level_gives_nearly_the_same_answers(make, model, ratings, items, pairs):
    expected = model.predict(pairs)
    with at_level("baseline"):
        # Rounding can move a neighbour across a threshold, so a few pairs may differ by more.
        assert np.quantile(np.abs(model.predict(pairs) - expected), 0.95) < 1e-3
        assert np.abs(make().fit(ratings, items).predict(pairs) - expected).mean() < 0.02


def test_a_fit_leaves_the_thread_settings_as_they_were(make, model, ratings, items):
    before = threadpool_info()
    make(n_threads=1).fit(ratings, items)
    assert threadpool_info() == before


ONE_THREAD = """
import time
from tyco.data.generated import generate_ratings
from tyco.models.registry import model_class
from tyco._kernels import threads

threads.SMALL_NANOSECONDS = 0
ratings = generate_ratings(400, 300, 15_000)
for name in {names}:
    model_class(name)(n_threads=1).fit(ratings).recommend()  # pools spin for a while after they start
time.sleep(0.5)
for name in {names}:
    others = time.process_time() - time.thread_time()
    model_class(name)(n_threads=1).fit(ratings).recommend()
    print(name, time.process_time() - time.thread_time() - others)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs precise clocks for each thread")
def test_n_threads_1_keeps_every_other_thread_asleep():
    printed = subprocess.check_output(
        [sys.executable, "-c", ONE_THREAD.format(names=list(MODELS))], text=True
    )
    used = dict(line.split() for line in printed.splitlines())
    assert used.keys() == MODELS.keys()
    assert [name for name, seconds in used.items() if float(seconds) > 1e-3] == []


def test_readers_see_the_old_model_or_the_new(model, pairs):
    news = [(0, 50, 1), *((user, 101, 1) for user in range(1, 41))]
    versions = [model.predict(pairs).tobytes(), copy.copy(model).update(news).predict(pairs).tobytes()]
    with ThreadPoolExecutor(3) as pool:
        jobs = [
            pool.submit(model.update, news) if turn == 3 else pool.submit(model.predict, pairs)
            for turn in range(12)
        ]
    assert all(job.result().tobytes() in versions for job in jobs if job.result() is not model)
    assert model.predict(pairs).tobytes() == versions[1]


def test_updates_from_several_threads_are_all_kept(model):
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda user: model.update([(user, 101, 4)]), [501, 502, 503]))
    assert model.users_[-3:].tolist() == [501, 502, 503]


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="no fork here")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_gives_the_same_answers(model, pairs, monkeypatch):
    monkeypatch.setattr("tyco._kernels.threads.SMALL_NANOSECONDS", 0)
    expected = model.set_params(n_threads=2).predict(pairs)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert_array_equal(pool.apply_async(model.predict, [pairs]).get(timeout=120), expected)


def test_an_interrupted_fit_leaves_the_earlier_one_usable(model, ratings, pairs, monkeypatch):
    def press_ctrl_c(*_):
        raise KeyboardInterrupt

    before = model.predict(pairs)
    with monkeypatch.context() as patch:
        patch.setattr(type(model), "_learn", press_ctrl_c)
        with pytest.raises(KeyboardInterrupt):
            model.fit({key: values[:99] for key, values in ratings.items()})
    assert_array_equal(model.predict(pairs), before)
    assert model.update([(77, 101, 3)]).users_[-1] == 77
