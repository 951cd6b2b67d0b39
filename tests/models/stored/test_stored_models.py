"""Files from every format version must open whole in every later release. store.py wrote them."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

import tyco
from tests.models.stored.store import HISTORY, HOME, PAIRS, answers
from tyco.models.contract.model_file import FORMAT_VERSION
from tyco.models.registry import MODELS

FILES = sorted(HOME.glob("format-*/*.tyco"))
each_file = pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}-{path.stem}")


def test_every_model_is_stored_in_the_current_format():
    assert {path.stem for path in FILES if path.parent.name == f"format-{FORMAT_VERSION}"} == set(MODELS)


@each_file
def test_a_stored_model_answers_as_it_did(path):
    then, now = json.loads(path.with_suffix(".json").read_text()), answers(tyco.load(path))
    for numbers in ("predictions", "with_history", "scores"):
        assert_allclose(now[numbers], then[numbers], rtol=1e-3, atol=1e-4)
    assert now["titles"] == then["titles"]
    assert now["summary"].pop("options").items() >= then["summary"].pop("options").items()
    assert now["summary"].items() >= then["summary"].items()


@each_file
def test_a_stored_model_can_still_be_explained_changed_and_saved(path, tmp_path):
    model = tyco.load(path)
    assert model.explain(*PAIRS[0]).prediction == model.predict(PAIRS[:1])[0]
    model.update(HISTORY).save(tmp_path / "grown.tyco")
    model = tyco.load(tmp_path / "grown.tyco").forget(users=[2])
    assert 99 in model.users_
    assert 2 not in model.users_
    assert np.isfinite(model.predict(PAIRS)).all()
