import hashlib
import io
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import numpy as np
import pytest

from tyco.data import datasets
from tyco.data.generated import demo_sample, generate_ratings
from tyco.errors import InputError


@pytest.fixture
def server(monkeypatch, tmp_path):
    """A local stand-in for GroupLens that serves a made-up ml-1m."""
    with zipfile.ZipFile(archive := io.BytesIO(), "w") as zipped:
        zipped.writestr("ml-1m/ratings.dat", "1::1::5::10\n2::1::3::20\n")
        zipped.writestr("ml-1m/movies.dat", "1::One (1995)::Comedy\n")
    state = SimpleNamespace(body=archive.getvalue(), status=200, requests=[])

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.requests.append(self.path)
            self.send_response(state.status)
            self.end_headers()
            self.wfile.write(state.body)

    published = replace(datasets.DATASETS["ml-1m"], md5=hashlib.md5(state.body).hexdigest())
    with HTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setitem(datasets.DATASETS, "ml-1m", published)
        monkeypatch.setattr(datasets, "GROUPLENS", f"http://127.0.0.1:{http.server_port}/")
        monkeypatch.setattr("pooch.os_cache", lambda name: tmp_path / name)
        monkeypatch.delenv("TYCO_DATA", raising=False)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield state
        http.shutdown()


def test_a_data_set_is_downloaded_once(server):
    for _ in range(2):
        loaded = datasets.load_dataset("ml-1m")
        assert (len(loaded.ratings), loaded.items.titles[0]) == (2, "One (1995)")
    assert server.requests == ["/ml-1m.zip"]


def test_an_altered_download_is_discarded(server, tmp_path):
    server.body += b"x"
    with pytest.raises(InputError, match="does not match its checksum"):
        datasets.load_dataset("ml-1m")
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_a_failed_download_says_what_to_do_instead(server):
    server.status = 404
    with pytest.raises(InputError, match=r"cannot download.*TYCO_DATA"):
        datasets.load_dataset("ml-1m")


@pytest.mark.parametrize(
    ("name", "message"), [("ml-2m", "the names are ml-100k"), ("ml-latest-small", "TYCO_DATA")]
)
def test_other_names_are_never_fetched(server, name, message):
    with pytest.raises(InputError, match=message):
        datasets.load_dataset(name)
    assert not server.requests


@pytest.mark.parametrize(
    ("name", "sizes", "scale"),
    [
        ("ml-100k", (100_000, 943, 1682), (1, 5)),
        ("ml-1m", (1_000_209, 6040, 3706), (1, 5)),
        ("ml-latest-small", (100_836, 610, 9724), (0.5, 5)),
        ("movietweetings-100k", (100_000, 16_554, 10_506), (0, 10)),
    ],
)
def test_the_real_sets_have_their_published_sizes(dataset, name, sizes, scale):
    ratings, items = dataset(name).ratings, dataset(name).items
    assert (len(ratings), len(ratings.users), len(ratings.items)) == sizes
    assert (ratings.scale.low, ratings.scale.high) == scale
    assert items.aligned(ratings.items).described.mean() > 0.99


def test_the_sample_is_labelled_and_seeded(sample):
    assert "generated" in sample.name
    assert np.array_equal(demo_sample().ratings.rating, sample.ratings.rating)
    assert not np.array_equal(demo_sample(1).ratings.rating, sample.ratings.rating)


@pytest.mark.parametrize("shape", [(2000, 500, 50_000), (50, 10, 500), (300, 100_000, 300), (1, 1, 1)])
def test_generated_ratings_have_the_exact_size_and_no_repeats(shape):
    ratings = generate_ratings(*shape, times=True)
    assert (len(np.unique(ratings.user)), len(ratings.items), len(ratings)) == shape
    assert len(np.unique(ratings.user.astype(int) * shape[1] + ratings.item)) == shape[2]
    assert set(ratings.rating) <= {1, 2, 3, 4, 5}


def test_generated_ratings_have_long_tails():
    ratings = generate_ratings(5000, 2000, 100_000)
    for numbers in (ratings.user, ratings.item):
        counts = np.sort(np.bincount(numbers))
        assert counts[-len(counts) // 10 :].sum() > 0.4 * len(ratings)
    with pytest.raises(InputError, match="cannot give"):
        generate_ratings(2, 2, 5)
