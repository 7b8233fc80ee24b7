"""The manual's examples give the results that it shows, and its links lead somewhere.

The fenced blocks of a page are taken in order, in one empty folder:

- `python` runs, in one namespace. A `text` block directly after it is what it must print. It is
  skipped if it needs an optional library that is missing.
- `console` runs each `$ truedraw` line. The lines below one are what it must print.
- A block with `title="name"` is written to that file.
- `py` is only compiled, and in `sh` the commands, flags and benchmark modules must exist.

In printed text, `...` stands for anything.
"""

import ast
import contextlib
import doctest
import io
import re
import shlex
from dataclasses import dataclass
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from truedraw.ui.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r'^```(\w*)(?: title="(.+?)")?\n(.*?)^```\s*', re.DOTALL | re.MULTILINE)
OPTIONAL = {"anywidget", "cpmpy", "gurobipy", "matplotlib", "ortools", "pyarrow", "pyomo"}


@dataclass
class Block:
    language: str
    title: str | None
    body: str
    line: int
    printed: str | None = None


def blocks(text):
    found = []
    previous_end = None
    for fence in FENCE.finditer(text):
        block = Block(*fence.groups(), line=text.count("\n", 0, fence.start()) + 1)
        follows_python = fence.start() == previous_end and found[-1].language == "python"
        if follows_python and block.language == "text" and not block.title:
            found[-1].printed = block.body
        found.append(block)
        previous_end = fence.end()
    return found


def require_printed(shown, printed, place):
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    if not doctest.OutputChecker().check_output(shown, printed, flags):
        raise AssertionError(f"{place} shows\n{shown}\nbut it prints\n{printed}")


def run_python(block, name, namespace):
    code = compile("\n" * block.line + block.body, name, "exec")
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(code, namespace)
    if block.printed is not None:
        require_printed(block.printed, printed.getvalue(), f"{name}:{block.line}")


def run_console(block, name):
    commands = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block.body, re.MULTILINE)
    assert commands, f"{name}:{block.line} has no line that starts with '$ '"
    for command, shown in commands:
        program, *arguments = shlex.split(command, comments=True)
        assert program == "truedraw", f"{name}:{block.line}: only truedraw can be run"
        result = CliRunner().invoke(main, arguments, catch_exceptions=False)
        if shown.startswith("Error:"):
            require_printed(shown, result.stderr, command)
            continue
        assert result.exit_code == 0 or shown.startswith("FAILED"), result.output
        require_printed(shown or "...", result.stdout, command)


def missing_library(error):
    """The optional library whose absence caused this error, if any."""
    while error is not None:
        if isinstance(error, ImportError) and (error.name or "").split(".")[0] in OPTIONAL:
            return error.name
        error = error.__cause__ or error.__context__
    return None


def run_page(text, name):
    """Returns the optional libraries that some example lacked."""
    namespace = {"__name__": "__main__"}
    missing = []
    for block in blocks(text):
        if block.title:
            Path(block.title).write_text(block.body, encoding="utf-8")
        elif block.language == "console":
            run_console(block, name)
        elif block.language == "python":
            try:
                run_python(block, name, namespace)
            except Exception as error:
                if library := missing_library(error):
                    missing.append(library)
                elif not (missing and isinstance(error, NameError)):  # it builds on a skipped one
                    raise
    return missing


def checks_a_result(block):
    if block.language == "python":
        has_assert = any(isinstance(node, ast.Assert) for node in ast.walk(ast.parse(block.body)))
        return has_assert or block.printed is not None
    return block.language == "console"


def pages_with(*languages):
    pages = [
        page
        for page in PAGES
        if any(block.language in languages for block in blocks(page.read_text("utf-8")))
    ]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")


@pages_with("python", "console")
def test_examples_give_what_the_page_shows(page):
    text = page.read_text("utf-8")
    assert any(map(checks_a_result, blocks(text))), "no example asserts or shows its result"
    if missing := run_page(text, page.name):
        pytest.skip(f"some examples need {', '.join(sorted(set(missing)))}; the others passed")


@pytest.mark.parametrize(
    "text",
    [
        "```python\nassert 1 + 1 == 3\n```\n",
        "```python\nprint(1 + 1)\n```\n\n```text\n3\n```\n",
        '```text title="a.cnf"\np cnf 1 0\n```\n```console\n$ truedraw count a.cnf\n3\n```\n',
        "```console\n$ truedraw count absent.cnf\n```\n",
    ],
    ids=["assert", "printed", "command's output", "command's status"],
)
def test_a_wrong_example_fails(text):
    with pytest.raises(AssertionError):
        run_page(text, "page")


@pages_with("py", "sh")
def test_examples_that_are_not_run_name_what_exists(page):
    for block in blocks(page.read_text("utf-8")):
        if block.language == "py":
            compile(block.body, page.name, "exec")
        if block.language != "sh":
            continue
        script = re.sub(r" #.*", "", block.body.replace("\\\n", " "))
        for module in re.findall(r"-m (benchmarks[\w.]*\w)(?![\w.])", script):
            path = ROOT.joinpath(*module.split("."))
            assert path.with_suffix(".py").exists() or (path / "__main__.py").exists(), module
        for name, rest in re.findall(
            r"(?:^|bin/|[;&|] )truedraw ([a-z]+)([^;&|\n]*)", script, re.M
        ):
            command = main.get_command(click.Context(main), name)
            assert command, f"truedraw {name}"
            flags = {flag for p in command.params for flag in p.opts + p.secondary_opts}
            assert set(re.findall(r" (--?[a-z][\w-]*)", rest)) <= flags | {"--help"}


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", FENCE.sub("", page.read_text("utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    prose = FENCE.sub("", page.read_text("utf-8"))
    for file, anchor in re.findall(r"\]\((?!https?:)([\w./-]*)(?:#([\w-]+))?\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"
