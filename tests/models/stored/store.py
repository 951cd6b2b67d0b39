"""Writes a small model of each class, with its answers, for test_stored_models.py. All data is generated.

    python -m tests.models.stored.store

A folder is named for its format version. Files that exist are never rewritten: they stand for users' files.
"""

import json
import warnings
from pathlib import Path

import numpy as np

from tests.models.contract.conftest import small_world
from tyco.models.contract.model_file import FORMAT_VERSION
from tyco.models.registry import MODELS, model_class

HOME = Path(__file__).parent
USERS, ITEMS = 16, 12
PAIRS = [(1, 101), (2, 107), (9, 112), (16, 103), (99, 101), (3, 999)]
HISTORY = [(99, 102, 5), (99, 103, 1), (99, 106, 4)]


def answers(model):
    return {
        "predictions": model.predict(PAIRS).tolist(),
        "with_history": model.predict(PAIRS, history=HISTORY).tolist(),
        "scores": model.recommend([1, 2], 3)["score"].tolist(),
        "titles": model.titles([101, 112]).tolist(),
        "summary": json.loads(json.dumps(model.summary())),
    }


def main():
    folder = HOME / f"format-{FORMAT_VERSION}"
    folder.mkdir(exist_ok=True)
    ratings, items = small_world(0, USERS, ITEMS)
    ratings["timestamp"] = 1e9 + 3600 * np.random.default_rng(0).permutation(len(ratings["user"]))
    users = {"user": np.arange(USERS) + 1, "job": ["cook", "poet"] * (USERS // 2)}
    warnings.simplefilter("error")
    for name in MODELS:
        if not (path := folder / f"{name}.tyco").exists():
            model = model_class(name)().fit(ratings, items, users)
            model.save(path)
            path.with_suffix(".json").write_text(json.dumps(answers(model)) + "\n")


if __name__ == "__main__":
    main()
