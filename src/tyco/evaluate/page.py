"""Write a self-contained HTML page: no scripts, and nothing to fetch."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from tyco import __version__
from tyco.data.atomic import replacing
from tyco.data.texts import printable
from tyco.evaluate.plots import can_plot


def write_page(template: str, path: Path, **content: Any) -> Path:
    templates = Environment(
        loader=PackageLoader("tyco.evaluate"),
        autoescape=True,
        finalize=_visible,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals["can_plot"] = can_plot()
    html = templates.get_template(template).render(version=__version__, **content)
    with replacing(path) as temporary:
        temporary.write_text(html, "utf-8", "backslashreplace")
    return path


def _visible(value: Any) -> Any:
    """A control character in one title, such as a right-to-left override, must not garble the next."""
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value
