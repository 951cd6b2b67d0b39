import json
import subprocess
import sys
from dataclasses import dataclass

import numpy as np
import pytest
from safetensors import safe_open

import tyco
from tyco.arrays import Floats
from tyco.models.contract import model_file
from tyco.models.contract.records import Estimate


@pytest.fixture
def path(sample, tmp_path):
    tyco.TyCo().fit(sample.ratings, sample.items).save(tmp_path / "m.tyco")
    return tmp_path / "m.tyco"


def test_the_file_is_valid_safetensors(path):
    with safe_open(path, "numpy") as file:
        assert file.metadata()["format"] == "tyco"
        assert json.loads(file.metadata()["model"])["class"] == "tyco"
        assert (file.get_tensor("state.user_typicality") == tyco.load(path).user_typicality_).all()


@pytest.mark.parametrize("name", ["TyCo", "TyCoPlus"])
def test_a_new_process_serves_the_same_bits_without_heavy_imports(sample, tmp_path, name):
    model = getattr(tyco, name)().fit(sample.ratings, sample.items)
    model.save(tmp_path / "m")
    code = (
        "import sys, tyco; model = tyco.load(sys.argv[1]); print(model.recommend(1).rows());"
        "model.explain(1, 2); print({'sklearn', 'scipy', 'pandas', 'duckdb', 'rich'} & set(sys.modules))"
    )
    printed = subprocess.check_output([sys.executable, "-c", code, tmp_path / "m"], text=True)
    assert printed.splitlines() == [str(model.recommend(1).rows()), "set()"]


def test_a_newer_format_is_refused(path):
    path.write_bytes(path.read_bytes().replace(b'"version": "1"', b'"version": "9"'))
    with pytest.raises(tyco.ModelFileError, match="upgrade tyco"):
        tyco.load(path)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(tyco.ModelFileError, match="absent"):
        tyco.load(tmp_path / "absent")


@pytest.mark.parametrize(
    ("name", "spoil"),
    [
        ("data.by_item.index", lambda array: array + 10**6),
        ("data.by_user.offsets", lambda array: array[::-1].copy()),
        ("state.points", lambda array: array[:-1]),
        ("state.user_base", lambda array: array.astype(np.float64)),
    ],
)
def test_inconsistent_arrays_are_refused_even_under_a_right_checksum(path, name, spoil):
    description, arrays = model_file.read(path)
    del arrays["checksum"]
    model_file.write(path, description, arrays | {name: spoil(arrays[name])})
    with pytest.raises(tyco.ModelFileError, match="sound model"):
        tyco.load(path)


def test_a_file_cannot_make_python_import_anything(path):
    description, arrays = model_file.read(path)
    del arrays["checksum"]
    model_file.write(path, description | {"class": "this:s"}, arrays)
    with pytest.raises(tyco.ModelFileError, match="import that class"):
        tyco.load(path)
    assert "this" not in sys.modules


def test_a_failed_save_leaves_the_old_file(path, monkeypatch):
    def disk_full(_):
        raise OSError(28, "No space left on device")

    before, model = path.read_bytes(), tyco.load(path).update([(1, 1, 1)])
    monkeypatch.setattr("os.fsync", disk_full)
    with pytest.raises((OSError, tyco.InputError), match="No space"):
        model.save(path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


def test_a_process_killed_while_saving_leaves_the_old_file(path):
    before = path.read_bytes()
    code = "import os, sys, tyco; os.fsync = lambda _: os._exit(9); tyco.load(sys.argv[1]).forget(1).save(sys.argv[1])"
    assert subprocess.run([sys.executable, "-c", code, path], check=False).returncode == 9
    assert path.read_bytes() == before


@dataclass(eq=False)
class ItemMedian(tyco.Model):
    def _learn(self, data, run) -> Floats:
        return np.array([np.median(data.by_item.row(item)[1]) for item in range(data.n_items)], np.float32)

    def _estimate(self, call, queries):
        return Estimate(call.state[queries.item], call.data.by_item.counts[queries.item])


def test_an_outside_subclass_saves_and_loads(tmp_path):
    ItemMedian().fit([(1, "a", 1), (2, "a", 2), (3, "a", 5), (1, "b", 4)]).save(tmp_path / "m")
    assert tyco.load(tmp_path / "m").predict([(1, "a"), (2, "b")]).tolist() == [2, 4]
