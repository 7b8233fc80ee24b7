from pathlib import Path

import pytest

pytest.importorskip("psutil")

from benchmarks import headlines


def test_the_readme_shows_the_saved_results():
    readme = Path(__file__).parents[2] / "README.md"
    assert headlines.table() in readme.read_text(encoding="utf-8")
