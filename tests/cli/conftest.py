import shutil
import sys

import pytest

import tyco
from tests.cli.shell import succeeds, write_sample


@pytest.fixture(scope="session")
def sample_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sample")
    write_sample(folder)
    succeeds("fit", folder / "ratings.csv", "--items", folder / "movies.csv", "-o", folder / "model.tyco")
    return folder


@pytest.fixture(autouse=True)
def folder(sample_folder, tmp_path, monkeypatch):
    """A working folder with the sample's files and a model fitted on them."""
    shutil.copytree(sample_folder, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "100")
    monkeypatch.setattr(sys, "path", list(sys.path))
    return tmp_path


@pytest.fixture(scope="session")
def model(sample_folder):
    """That model, as Python sees it."""
    return tyco.load(sample_folder / "model.tyco")
