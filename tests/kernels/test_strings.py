from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tyco.data import texts as module
from tyco.data.ids import canonical
from tyco.data.texts import Texts

pytestmark = pytest.mark.usefixtures("simd")
WORDS = st.lists(st.text("ab\0é𝄞", max_size=12))


def test_packing_sorting_and_searching_agree_with_python():
    @given(WORDS, WORDS, st.sampled_from(["", "https://example.org/"]))
    def agrees(words, asked, prefix):
        words, asked = [prefix + word for word in words], [prefix + word for word in asked]
        assert Texts.of(words).tolist() == words
        distinct, codes = Texts.of(words).spans.distinct()
        assert distinct.tolist() == list(dict.fromkeys(words))
        assert distinct.take(codes).tolist() == words
        known = distinct.select(distinct.order())
        assert known.tolist() == sorted(set(words))
        expected = [known.tolist().index(word) if word in words else -1 for word in asked + words]
        assert known.places(Texts.of(asked + words)).tolist() == expected
        assert [known.place(word) for word in asked + words] == expected

    agrees()


def test_strings_with_one_hash_stay_apart(monkeypatch):
    real = module.strings

    def colliding(data, starts, stops, seed, out):
        real.fingerprint(data, starts, stops, seed, out)
        out *= seed > 0

    monkeypatch.setattr(module, "strings", SimpleNamespace(**{**vars(real), "fingerprint": colliding}))
    assert Texts.of(["a", "b", "a"]).spans.distinct()[1].tolist() == [0, 1, 0]


def test_the_kernel_and_python_agree_on_what_a_plain_integer_is():
    edges = [sign + str(2**63 + step) for sign in ("", "-") for step in (-1, 0, 1)]
    stems = [
        "",
        "-",
        "0",
        "-0",
        "7",
        "-7",
        "007",
        "+7",
        " 7",
        "7e1",
        "7.",
        "٧",
        "9" * 19,
        "1" + "0" * 19,
        *edges,
    ]
    words = [stem + tail for stem in stems for tail in ("", ".0", ".00", ".5", "\n")]
    values, plain = Texts.of(words).spans.integers()
    read = [
        int(value) if is_plain else word for word, value, is_plain in zip(words, values, plain, strict=True)
    ]
    assert read == [canonical(word) for word in words]
    assert plain.sum() == 12
