"""Options and scikit-learn's estimator protocol, followed without importing scikit-learn."""

import inspect
from collections.abc import Callable, Mapping, Sized
from dataclasses import dataclass, field
from functools import wraps
from numbers import Real
from typing import Any, Self, TypeVar, cast

from tyco.data.frames import as_frame
from tyco.data.headers import ROLES, find_layout, named
from tyco.data.ratings import Pairs, Ratings
from tyco.errors import InputError

Fit = TypeVar("Fit", bound=Callable[..., Any])


@dataclass(eq=False, repr=False)
class Estimator:
    n_threads: int | None = field(default=None, kw_only=True)
    """None takes OpenMP's limit, capped by the cores that the process may use."""
    random_state: int = field(default=0, kw_only=True)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The model's options."""
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def set_params(self, **options: Any) -> Self:
        """Change options for the next `fit`. Only `n_threads` also affects the present one."""
        known = self.get_params()
        for name in options.keys() - known.keys():
            raise InputError(f"{type(self).__name__} has no option {name!r}; it has {', '.join(known)}")
        vars(self).update(options)
        return self

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{k}={v!r}' for k, v in self.get_params().items())})"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, RegressorTags, Tags, TargetTags

        return Tags(
            estimator_type="regressor",
            target_tags=TargetTags(required=False),
            regressor_tags=RegressorTags(),
            input_tags=InputTags(string=True),
        )


def taking_targets(fit: Fit) -> Fit:
    """Let `fit(X, y)` work: a column of numbers in second place is the ratings, not the items."""

    @wraps(fit)
    def fit_either_way(self: Any, *arguments: Any, **keywords: Any) -> Any:
        if len(arguments) == 2 and (arguments[1] is None or _is_target(*arguments)):
            return fit(self, arguments[0], **{"y": arguments[1], **keywords})
        return fit(self, *arguments, **keywords)

    return cast(Fit, fit_either_way)


def _is_target(first: Any, second: Any) -> bool:
    if getattr(second, "shape", ())[1:] != (1,):
        return _is_column_of_numbers(second)
    if not hasattr(second, "columns") or isinstance(first, Pairs):
        return True
    # A table of one column may also be a catalogue: of ids alone, or with its ids in the index.
    if isinstance(first, Ratings) or not isinstance(first, Sized):
        return False
    try:
        find_layout(as_frame(first, "ratings"), None, ROLES[:3])
    except InputError:
        return True
    header = tuple(as_frame(second, "ratings").header or ())
    return bool(named(header, "rating")) and getattr(first, "shape", ())[:1] == second.shape[:1]


def _is_column_of_numbers(value: Any) -> bool:
    if isinstance(value, Mapping | str) or hasattr(value, "columns") or not hasattr(value, "__iter__"):
        return False
    first = next(iter(value), None) if hasattr(value, "__len__") else None
    return isinstance(first.as_py() if hasattr(first, "as_py") else first, Real)  # type: ignore[union-attr]
