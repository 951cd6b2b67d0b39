"""Every page's examples run, in order, in a folder of generated files.

A `python` block is executed. Of an `sh` block, the lines that call `tyco` or prepare its files are run.
A block under `<!-- not run: reason -->` is only parsed.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from types import ModuleType

import pytest
import typer

from tests.cli.shell import succeeds, write_sample
from tyco.cli import app
from tyco.data.datasets import DATASETS

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^(<!-- not run: .+ -->\n+)?```(python|sh|bash)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = [
    page
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))
    if BLOCK.search(page.read_text("utf-8"))
]
COMMANDS = typer.main.get_command(app).commands


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    write_sample(folder)
    succeeds("fit", folder / "ratings.csv", "--items", folder / "movies.csv", "-o", folder / "model.tyco")
    return folder


@pytest.fixture(scope="module")
def stand_ins(files, tmp_path_factory):
    """The sample under each data set's name, so that no example needs the network."""
    root = tmp_path_factory.mktemp("data")
    for name, published in DATASETS.items():
        (root / name).mkdir()
        shutil.copy(files / "ratings.csv", root / name / published.ratings)
        shutil.copy(files / "movies.csv", root / name / published.items)
        shutil.copy(files / "users.csv", root / name / (published.users or "users.csv"))
    return root


def run_shell(block, *, parse_only):
    for line in block.replace("\\\n", " ").splitlines():
        if not re.search(r"^(printf|mv|cp) |(^|\| )tyco ", line):
            continue
        words = shlex.split(line, comments=True)
        is_plain = words[0] == "tyco" and not {"|", ">", "<", "&&"} & set(words)
        if is_plain and parse_only:
            COMMANDS[words[1]].make_context(words[1], words[2:])
        elif is_plain:
            succeeds(*words[1:])
        elif not parse_only and os.name == "posix":
            script = f'tyco() {{ {shlex.quote(sys.executable)} -m tyco "$@"; }}\n{line}'
            subprocess.run(["bash", "-o", "pipefail", "-c", script], check=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, files, stand_ins, tmp_path, monkeypatch):
    shutil.copytree(files, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TYCO_DATA", str(stand_ins))
    monkeypatch.setattr(sys, "path", list(sys.path))
    module = ModuleType(f"example_{page.stem}")
    monkeypatch.setitem(sys.modules, module.__name__, module)
    text = page.read_text("utf-8")
    for found in BLOCK.finditer(text):
        not_run, language, block = found.groups()
        if language != "python":
            run_shell(block, parse_only=bool(not_run))
            continue
        code = compile("\n" * text.count("\n", 0, found.start(3)) + block, str(page), "exec")
        if saved_as := re.match(r"# (\w+\.py)\n", block):
            Path(saved_as[1]).write_text(block, "utf-8")
        if not not_run:
            exec(code, vars(module))


@pytest.mark.parametrize("name", COMMANDS)
def test_the_command_reference_has_every_command_and_option(name):
    reference = (ROOT / "docs/commands.md").read_text("utf-8")
    flags = {flag for option in COMMANDS[name].params for flag in option.opts + option.secondary_opts}
    assert f"tyco {name}" in reference
    assert {flag for flag in flags if flag.startswith("-")} <= set(
        re.findall(r"(?<![\w-])--?[\w-]+", reference)
    )


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)
def test_links_between_pages_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:)([^)#\s]+)[^)]*\)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
