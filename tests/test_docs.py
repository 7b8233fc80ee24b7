"""The manual's examples give the results that it shows, and its links lead somewhere."""

import ast
import re
from pathlib import Path

import click
import pytest
from manual import FENCE, blocks, run_page

from truedraw.ui.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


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
