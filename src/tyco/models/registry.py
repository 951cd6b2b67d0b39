"""The list of models. A line here gives a model the command line, saving and the contract tests."""

from importlib import import_module
from typing import Any

from tyco.errors import InputError

MODELS = {
    "tyco-plus": "tyco.models.plus.model:TyCoPlus",
    "tyco": "tyco.models.tyco:TyCo",
    "ichm": "tyco.models.ichm:ICHM",
    "uchm": "tyco.models.uchm:UCHM",
    "user-cf": "tyco.models.baselines.user_cf:UserCF",
    "item-cf": "tyco.models.baselines.item_cf:ItemCF",
    "content-based": "tyco.models.baselines.content_based:ContentBased",
    "naive-hybrid": "tyco.models.baselines.naive_hybrid:NaiveHybrid",
    "emdp": "tyco.models.baselines.emdp:EMDP",
    "scbpcc": "tyco.models.baselines.scbpcc:SCBPCC",
    "wlr": "tyco.models.baselines.wlr:WLR",
    "cbt": "tyco.models.baselines.cbt:CBT",
    "svdpp": "tyco.models.baselines.svdpp:SVDpp",
    "random": "tyco.models.baselines.floors:Random",
    "global-mean": "tyco.models.baselines.floors:GlobalMean",
    "user-mean": "tyco.models.baselines.floors:UserMean",
    "item-mean": "tyco.models.baselines.floors:ItemMean",
    "biases": "tyco.models.baselines.floors:Biases",
    "most-popular": "tyco.models.baselines.floors:MostPopular",
}


def model_class(name: str) -> Any:
    """The class for one of our names, in any spelling (`user-cf`, `UserCF`), or for `module:Class`."""
    place = name if ":" in name else {_folded(ours): home for ours, home in MODELS.items()}.get(_folded(name))
    if place is None:
        raise InputError(f"there is no model {name!r}; choose from {', '.join(MODELS)}, or give module:Class")
    module, _, attribute = place.partition(":")
    try:
        return getattr(import_module(module), attribute)
    except (ImportError, AttributeError, TypeError, ValueError) as error:
        raise InputError(f"cannot import the model {name!r}: {error}") from error


def model_name(kind: type) -> str:
    """The inverse of `model_class`."""
    place = f"{kind.__module__}:{kind.__qualname__}"
    return next((name for name, home in MODELS.items() if home == place), place)


def _folded(name: str) -> str:
    return name.lower().replace("-", "").replace("_", "").replace("++", "pp")
