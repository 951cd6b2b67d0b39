"""Rating prediction and recommendation by typicality."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tyco import baselines
    from tyco.data.catalogue import Items, Users
    from tyco.data.datasets import load_dataset
    from tyco.data.files import read_items, read_pairs, read_ratings, read_users
    from tyco.data.ratings import Ratings
    from tyco.data.table import Table
    from tyco.errors import DataWarning, InputError, ModelFileError, NotFittedError, TooLargeError
    from tyco.evaluate.comparison import compare
    from tyco.evaluate.tuning import tune
    from tyco.models.contract.explanation import Explanation
    from tyco.models.contract.model import Model, load
    from tyco.models.ichm import ICHM
    from tyco.models.plus.model import TyCoPlus
    from tyco.models.tyco import TyCo
    from tyco.models.uchm import UCHM

__version__ = "0.1.0"

__all__ = [
    "ICHM", "UCHM", "DataWarning", "Explanation", "InputError", "Items", "Model", "ModelFileError",
    "NotFittedError", "Ratings", "Table", "TooLargeError", "TyCo", "TyCoPlus", "Users", "baselines", "compare",
    "load", "load_dataset", "read_items", "read_pairs", "read_ratings", "read_users", "tune",
]  # fmt: skip

# Names load on first use, so that `tyco --help` and a serving process import only what they need.
_HOMES = {
    "data.catalogue": ["Items", "Users"],
    "data.datasets": ["load_dataset"],
    "data.files": ["read_items", "read_pairs", "read_ratings", "read_users"],
    "data.ratings": ["Ratings"],
    "data.table": ["Table"],
    "errors": ["DataWarning", "InputError", "ModelFileError", "NotFittedError", "TooLargeError"],
    "evaluate.comparison": ["compare"],
    "evaluate.tuning": ["tune"],
    "models.contract.explanation": ["Explanation"],
    "models.contract.model": ["Model", "load"],
    "models.ichm": ["ICHM"],
    "models.plus.model": ["TyCoPlus"],
    "models.tyco": ["TyCo"],
    "models.uchm": ["UCHM"],
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name == "baselines":
            return import_module("tyco.baselines")
        for module, names in _HOMES.items():
            if name in names:
                globals()[name] = getattr(import_module(f"tyco.{module}"), name)
                return globals()[name]
        raise AttributeError(f"module 'tyco' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
