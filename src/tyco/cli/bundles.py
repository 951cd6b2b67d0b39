"""Options that several commands share, declared once as the fields of a dataclass."""

from collections.abc import Callable
from dataclasses import is_dataclass
from functools import wraps
from inspect import Parameter, signature
from typing import Any


def with_bundles(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the fields of each dataclass parameter, and hand `command` the dataclass."""
    declared = signature(command)
    bundles = {
        name: parameter.annotation
        for name, parameter in declared.parameters.items()
        if isinstance(parameter.annotation, type) and is_dataclass(parameter.annotation)
    }
    fields = {name: signature(bundle).parameters for name, bundle in bundles.items()}
    own = [parameter for name, parameter in declared.parameters.items() if name not in bundles]
    flat = own + [field for bundle in fields.values() for field in bundle.values()]

    @wraps(command)
    def bundled(**values: Any) -> None:
        for name, bundle in bundles.items():
            values[name] = bundle(**{field: values.pop(field) for field in fields[name]})
        command(**values)

    bundled.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    bundled.__signature__ = declared.replace(  # type: ignore[attr-defined]
        parameters=[parameter.replace(kind=Parameter.KEYWORD_ONLY) for parameter in flat]
    )
    return bundled
