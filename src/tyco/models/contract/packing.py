"""Frozen records as a JSON tree beside named arrays, and back again by their type hints.

The tree never names a class: what is built is decided by the hints alone, so a file cannot run code.
"""

from dataclasses import fields, is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Union, get_args, get_origin, get_type_hints

import numpy as np
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]


def pack(value: Any, name: str, arrays: Arrays) -> Any:
    """The tree for `value`. Its arrays go into `arrays`, named by their path from `name`."""
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        arrays[name] = value
        return {"array": name}
    if is_dataclass(value):
        return {
            "record": {
                f.name: pack(getattr(value, f.name), f"{name}.{f.name}", arrays) for f in fields(value)
            }
        }
    if isinstance(value, tuple | list):
        return [pack(part, f"{name}.{place}", arrays) for place, part in enumerate(value)]
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, bool | int | float | str | None):
        return value
    raise ValueError(f"{name} is a {type(value).__name__}, which a model file cannot hold")


def same(first: Any, second: Any) -> bool:
    """Whether two records hold the same values."""
    mine: Arrays = {}
    theirs: Arrays = {}
    return pack(first, "", mine) == pack(second, "", theirs) and all(
        np.array_equal(array, theirs[name], equal_nan=True) for name, array in mine.items()
    )


def unpack(tree: Any, hint: Any, arrays: Arrays, sizes: dict[str, int]) -> Any:
    """Rebuild a `hint` from its tree, checking types, and named axes against `sizes`."""
    origin, parts = get_origin(hint) or hint, get_args(hint)
    if hasattr(origin, "__value__"):  # a `type` alias, as NDArray is from Python 3.12 on
        return unpack(tree, origin.__value__[parts] if parts else origin.__value__, arrays, sizes)
    if origin is Annotated:
        value = unpack(tree, parts[0], arrays, sizes)
        if value is not None:
            _check_axes(value.shape, parts[1].split(), sizes)
        return value
    if origin in (Union, UnionType):
        kinds = [part for part in parts if part is not NoneType]
        if (tree is None and len(kinds) < len(parts)) or (len(kinds) > 1 and _is_scalar(tree)):
            return tree
        return unpack(tree, kinds[0], arrays, sizes)
    if origin is np.ndarray:
        array = arrays[tree["array"]]
        element = get_args(parts[1])[0] if parts else Any
        if element is not Any and not issubclass(array.dtype.type, get_origin(element) or element):
            raise ValueError(f"{tree['array']} has type {array.dtype}")
        return array
    if isinstance(origin, type) and is_dataclass(origin):
        hints = field_hints(origin)
        record = origin(
            **{name: unpack(part, hints[name], arrays, sizes) for name, part in tree["record"].items()}
        )
        if hasattr(record, "check"):
            record.check()
        return record
    if origin in (tuple, list):
        hints_of_parts = parts if origin is tuple and parts[-1] is not Ellipsis else parts[:1] * len(tree)
        return origin(unpack(*each, arrays, sizes) for each in zip(tree, hints_of_parts, strict=True))
    expected = {float: (int, float), int: int, bool: bool, str: str, NoneType: NoneType}.get(origin, object)
    if not (_is_scalar(tree) and isinstance(tree, expected)):  # type: ignore[arg-type]
        raise ValueError(f"a value is not of type {hint}")
    return tree


@cache
def field_hints(record: Any) -> dict[str, Any]:
    return get_type_hints(record, include_extras=True)


def _is_scalar(tree: Any) -> bool:
    return not isinstance(tree, dict | list)


def _check_axes(shape: tuple[int, ...], axes: list[str], sizes: dict[str, int]) -> None:
    if len(shape) != len(axes) or any(
        sizes.setdefault(axis, n) != n for axis, n in zip(axes, shape, strict=True)
    ):
        raise ValueError(f"an array of {' × '.join(axes)} has shape {shape}")
