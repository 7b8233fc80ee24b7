"""A program that follows a released manual keeps working.

Each folder here is named for a released commit. Its `manual/` has the examples of that release's
pages, without the prose. One changes only with an upgrade step in `CHANGELOG.md`.
"""

from pathlib import Path

import pytest
from manual import blocks, run_page

ROOT = Path(__file__).parents[2]
PAGES = sorted(Path(__file__).parent.glob("*/manual/*.md"))


def examples(page):
    found = blocks(page.read_text("utf-8"))
    run = (block for block in found if block.title or block.language in ("python", "console"))
    return [(block.title, block.body, block.printed) for block in run]


def is_still_in_the_manual(page):
    """Then `test_docs.py` runs it."""
    today = ROOT / page.name if page.name == "README.md" else ROOT / "docs" / page.name
    return today.exists() and examples(today) == examples(page)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if not is_still_in_the_manual(page)],
    ids=lambda page: f"{page.parents[1].name}/{page.name}",
)
def test_released_examples_give_what_their_page_showed(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    assert examples(page)
    if missing := run_page(page.read_text("utf-8"), page.name):
        pytest.skip(f"some examples need {', '.join(sorted(set(missing)))}; the others passed")
