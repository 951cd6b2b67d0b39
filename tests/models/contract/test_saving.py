import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import tyco


def answers(model, pairs):
    history = [("visitor", 101, 5), ("visitor", 102, 2)]
    return (
        model.predict_details(pairs).rows(),
        model.recommend([1, "visitor", "new"], history=history).rows(),
        model.explain(1, 110).to_dict(),
        model.similar_items(101).rows(),
        model.similar_users(1).rows(),
        model.summary(),
    )


def test_a_loaded_or_unpickled_model_has_the_same_bits(model, pairs, tmp_path):
    model.save(tmp_path / "m.tyco")
    loaded = tyco.load(tmp_path / "m.tyco")
    assert type(loaded) is type(model)
    for other in (loaded, pickle.loads(pickle.dumps(model)), pickle.loads(pickle.dumps(loaded))):
        assert answers(other, pairs) == answers(model, pairs)


def test_changing_a_loaded_model_leaves_its_file_alone(model, pairs, tmp_path):
    path, news = tmp_path / "m.tyco", [(1, 101, 1), (77, 140, 5)]
    model.save(path)
    stored, loaded = path.read_bytes(), tyco.load(path)
    assert_array_equal(loaded.update(news).predict(pairs), model.update(news).predict(pairs))
    assert path.read_bytes() == stored
    loaded.forget(users=2).save(path)
    assert 2 not in tyco.load(path).users_


def test_damaged_files_are_refused(model, tmp_path):
    path = tmp_path / "m.tyco"
    model.save(path)
    whole, random = path.read_bytes(), np.random.default_rng(0)
    header = 8 + int.from_bytes(whole[:8], "little")
    places = [
        0,
        7,
        header,
        len(whole) - 1,
        *random.integers(header, size=15),
        *random.integers(len(whole), size=15),
    ]
    for place in places:
        flipped = bytes([whole[place] ^ 1 << int(random.integers(8))])
        for damaged in (whole[:place], whole[:place] + flipped + whole[place + 1 :], whole + whole[place:]):
            path.write_bytes(damaged)
            with pytest.raises(tyco.ModelFileError, match=r"m\.tyco"):
                tyco.load(path)


def test_options_changed_after_a_fit_wait_for_the_next(model, pairs, tmp_path):
    before = model.predict(pairs)
    model.set_params(**dict.fromkeys(model.get_params().keys() - {"n_threads"}, "nonsense")).save(
        tmp_path / "m"
    )
    assert_array_equal(model.predict(pairs), before)
    assert_array_equal(tyco.load(tmp_path / "m").predict(pairs), before)
