import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfTransformer

from tyco.data.catalogue import as_items
from tyco.data.ids import Ids
from tyco.groups.properties import Encoder


def test_tags_are_weighed_as_scikit_learn_does():
    items = as_items({1: ["a", "a", "b"], 2: ["b"], 3: ["b", "c"]})
    encoder = Encoder.fit(items)
    counts = encoder.encode(items, plain=True).to_dense()
    assert counts.tolist() == [[2, 1, 0], [0, 1, 0], [0, 1, 1]]
    expected = TfidfTransformer(sublinear_tf=True).fit_transform(counts).toarray()
    assert encoder.encode(items).to_dense() == pytest.approx(expected, abs=1e-6)


def test_a_later_catalogue_is_matched_by_name_whatever_the_case():
    encoder = Encoder.fit(as_items({1: ["Café"], 2: ["Café", "War"], 3: ["café"]}))
    assert encoder.names.tolist() == ["Café", "War"]
    later = as_items({7: ["CAFE\u0301", "Action"], 8: ["Action"], 9: ["war"]})
    assert encoder.encode(later).to_dense().tolist() == [[1, 0], [0, 0], [0, 1]]


def test_a_number_is_shared_between_its_nearest_bins():
    encoder = Encoder.fit(as_items({"item": range(101), "age": range(101)}))
    assert encoder.names.tolist() == ["age: low", "age: middle", "age: high"]
    vectors = encoder.encode(as_items({"item": range(4), "age": [-5, 30, 80, None]}), plain=True)
    assert vectors.to_dense().tolist() == [[1, 0, 0], [0.5, 0.5, 0], [0, 0.25, 0.75], [0, 0, 0]]


def test_a_constant_number_and_no_content_give_finite_vectors():
    items = as_items({"item": [1, 2], "size": [3, 3]}).aligned(Ids.encode([1, 2, 3])[0])
    assert np.linalg.norm(Encoder.fit(items).encode(items).to_dense(), axis=1).tolist() == [1, 1, 0]
    bare = as_items({1: []})
    assert Encoder.fit(bare).encode(bare).shape == (1, 0)


def test_a_large_vocabulary_drops_the_tags_of_one_item():
    items = as_items({k: [f"own {k}", f"shared {k % 2}"] for k in range(300)})
    assert Encoder.fit(items).names.tolist() == ["shared 0", "shared 1"]
