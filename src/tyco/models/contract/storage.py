"""A fitted model to and from its file."""

import os
from typing import Any

from tyco.errors import InputError, ModelFileError
from tyco.models.contract import model_file
from tyco.models.contract.biases import Biases
from tyco.models.contract.fitted import Fitted
from tyco.models.contract.method import Method
from tyco.models.contract.packing import Arrays, field_hints, pack, unpack
from tyco.models.contract.training import Training
from tyco.models.registry import MODELS, model_class, model_name


def save(fitted: Fitted[Any], path: str | os.PathLike[str]) -> None:
    kind = type(fitted.method)
    if "return" not in field_hints(kind._learn):
        raise InputError(f"to be saved, {kind.__name__} needs a return annotation on _learn")
    arrays: Arrays = {}
    options = {
        name: pack(value, f"options.{name}", arrays) for name, value in fitted.method.get_params().items()
    }
    parts = {part: pack(getattr(fitted, part), part, arrays) for part in ("data", "biases", "state")}
    model_file.write(path, {"class": model_name(kind), "options": options, **parts}, arrays)


def load(path: str | os.PathLike[str]) -> Fitted[Any]:
    try:
        description, arrays = model_file.read(path)
        kind = _class_named(description["class"], path)
        hints = field_hints(kind)
        options = {
            name: unpack(tree, hints.get(name, Any), arrays, {})
            for name, tree in description["options"].items()
        }
        method = kind(**options)
        method._check_all()
        data = unpack(description["data"], Training, arrays, {})
        sizes = {"user": data.n_users, "item": data.n_items, "rating": data.n_ratings}
        biases = unpack(description["biases"], Biases, arrays, sizes)
        state = unpack(description["state"], field_hints(kind._learn)["return"], arrays, sizes)
    except ModelFileError:
        raise
    except OSError as error:
        raise ModelFileError(f"cannot read the model {path}: {error.strerror}") from error
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise ModelFileError(f"{path} does not hold a sound model: {error}") from error
    return Fitted(method, data, biases, state)


def _class_named(name: str, path: str | os.PathLike[str]) -> Any:
    """One of ours, or a subclass that the program has defined: a file never decides what is imported."""
    if name in MODELS:
        return model_class(name)
    kinds: list[type] = [Method]
    while kinds:
        kind = kinds.pop()
        if model_name(kind) == name:
            return kind
        kinds += kind.__subclasses__()
    raise ModelFileError(f"{path} holds a model of class {name!r}; import that class before loading it")
