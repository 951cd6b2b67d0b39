"""Models as the command line names them: new ones with their options, and saved ones."""

import inspect
import os
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tyco.errors import InputError
from tyco.models.registry import MODELS, model_class

if TYPE_CHECKING:
    from tyco.models.contract.model import Model

DEFAULT_MODEL = "tyco-plus"
MODEL_HELP = f"One of {', '.join(MODELS)}; or module:Class. Options may follow: tyco,gamma=0.8."

ModelName = Annotated[str, typer.Option("--model", "-m", metavar="NAME", help=MODEL_HELP)]
ModelFile = Annotated[str, typer.Argument(metavar="MODEL", help="A model file, as `tyco fit` writes it.")]
Threads = Annotated[int | None, typer.Option(metavar="N", help="By default, every core that is available.")]


@dataclass(frozen=True)
class Setup:
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="A model option. `tyco info -m NAME` lists them."),
    ] = None
    seed: Annotated[int, typer.Option(metavar="N", help="The seed of the models and of any split.")] = 0
    threads: Threads = None

    def models(self, specs: Iterable[str]) -> dict[str, Any]:
        """A new model for each spec. A --set goes to those that have the option; a spec's own options win."""
        shared = dict(assignment("--set", text) for text in self.settings or [])
        common = {"random_state": self.seed} | ({} if self.threads is None else {"n_threads": self.threads})
        kinds = {spec: _class_named(spec.split(",")[0]) for spec in specs}
        _refuse_unknown(shared, kinds.values())
        models = {}
        for spec, kind in kinds.items():
            own = dict(assignment("--model", text) for text in spec.split(",")[1:])
            _refuse_unknown(own, [kind])
            known = inspect.signature(kind).parameters
            given = {
                key: option_value(kind, key, text) for key, text in (shared | own).items() if key in known
            }
            models[spec] = _built(kind, {key: common[key] for key in common.keys() & known} | given)
        return models

    def model(self, spec: str, *, to_save: bool) -> Any:
        from tyco.models.contract.model import Model

        model = self.models([spec])[spec]
        if to_save and not isinstance(model, Model):
            raise InputError(f"{spec} is not a subclass of tyco.Model, so it can be evaluated but not saved")
        return model


@dataclass(frozen=True)
class Loading:
    threads: Threads = None
    imports: Annotated[
        list[str] | None,
        typer.Option("--import", metavar="MODULE", help="The module of a model class that you wrote."),
    ] = None

    def load(self, path: str) -> "Model[Any]":
        from tyco.models.contract.model import load

        for module in self.imports or []:
            _search_working_folder()
            try:
                import_module(module.partition(":")[0])
            except (ImportError, TypeError) as error:
                raise InputError(f"cannot import {module!r}: {error}") from error
        # The thread count that it was fitted with suited that machine, not this one.
        return load(path).set_params(n_threads=self.threads)


def assignment(flag: str, text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not (equals and key.strip()):
        raise InputError(f"{flag} takes options as KEY=VALUE, not {text!r}")
    return key.strip().replace("-", "_"), value.strip()


def option_value(kind: Any, key: str, text: str) -> Any:
    """A number, true, false, none or text. Where the default is text, as in base="none", words stay text."""
    for number in (int, float):
        try:
            return number(text)
        except ValueError:
            continue
    parameter = inspect.signature(kind).parameters.get(key)
    if parameter is not None and isinstance(parameter.default, str):
        return text
    return {"true": True, "false": False, "none": None}.get(text.lower(), text)


def _class_named(name: str) -> Any:
    if ":" in name:
        _search_working_folder()
    kind = model_class(name)
    if not callable(kind):
        raise InputError(f"{name} is not a class")
    return kind


def _search_working_folder() -> None:
    if os.getcwd() not in sys.path:
        sys.path.insert(0, os.getcwd())


def _refuse_unknown(keys: Iterable[str], kinds: Iterable[Any]) -> None:
    known = dict.fromkeys(name for kind in kinds for name in inspect.signature(kind).parameters)
    for key in keys:
        if key not in known:
            raise InputError(f"there is no model option {key!r}; choose from {', '.join(known) or 'none'}")


def _built(kind: Any, options: dict[str, Any]) -> Any:
    from tyco.models.contract.model import Model

    try:
        inspect.signature(kind).bind(**options)
    except TypeError as error:
        raise InputError(f"{kind.__name__}: {error}; give it with --set") from error
    model = kind(**options)
    if isinstance(model, Model):
        model._check_all()  # before the files are read, not after
    return model
