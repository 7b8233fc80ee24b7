"""Journals that a release wrote open whole. Never write these files again with newer code.

`shop.csv` is generated. `wine.jsonl` is about scikit-learn's wine, each column over its maximum.
"""

import csv
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner
from sklearn.datasets import load_wine
from sklearn.metrics import adjusted_rand_score

from truedraw.cluster import (
    Different,
    InteractiveClustering,
    Merge,
    Same,
    SimulatedUser,
    Split,
    Unsure,
)
from truedraw.ui.cli import main

RELEASE = Path(__file__).with_name("565cee7")
WINE_ANSWERS = [
    *(Same(0, 1), Unsure(5, 90), Merge(4, 6), Split(0), Merge(5, 7), Merge(8, 9), Merge(4, 5)),
    *(Split(3), Split(9), Merge(0, 8), Merge(1, 3), Merge(1, 3), Merge(2, 8), Merge(4, 7)),
]


@pytest.fixture(autouse=True)
def copies(tmp_path, monkeypatch):
    shutil.copytree(RELEASE, tmp_path, dirs_exist_ok=True, copy_function=shutil.copyfile)
    monkeypatch.chdir(tmp_path)


def cluster(flags, typed=""):
    """What the command says, and the table that it writes."""
    command = f"cluster shop.csv -o labelled.csv {flags}"
    result = CliRunner().invoke(main, command, input=typed, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    rows = list(csv.DictReader(Path("labelled.csv").read_text("utf-8").splitlines()))
    return " ".join(result.output.split()), rows


def test_a_journal_from_python_resumes_and_goes_on():
    X, y = load_wine(return_X_y=True)
    X /= X.max(axis=0)
    run = InteractiveClustering.resume("wine.jsonl", X)
    assert run.answers == WINE_ANSWERS
    assert run.answers[2].rows[0].tolist() == [62, 63, 71, 76, 81, 95, 100]
    assert Path("wine.jsonl").read_bytes() == (RELEASE / "wine.jsonl").read_bytes()

    answer = SimulatedUser(y, seed=0)(run.ask())
    run.tell([answer, Different(0, 177)])
    again = InteractiveClustering.resume("wine.jsonl", X)
    assert again.answers[:14] == WINE_ANSWERS
    assert again.answers == run.answers
    assert again.answers[-1] == Different(0, 177)


def test_typed_answers_resume_with_no_flags_as_they_were_given():
    """The table has ids, categories, dates, currency and gaps, which a release may treat anew."""
    shutil.copyfile("shop-typed.jsonl", "shop.csv.answers.jsonl")
    said, rows = cluster("", typed="q\n")
    assert "after 4 answers" in said
    assert rows[0]["cluster"] != rows[1]["cluster"]
    assert rows[9]["cluster"] == rows[54]["cluster"]


def test_an_accepted_clustering_is_written_again_as_it_was():
    said, rows = cluster("--columns revenue,orders --no-scale --journal shop-accepted.jsonl")
    assert "after 13 answers" in said
    assert adjusted_rand_score([r["kind"] for r in rows], [r["cluster"] for r in rows]) == 1


def test_the_answers_of_an_audit_resume():
    lines = Path("shop.csv").read_text("utf-8").splitlines(keepends=True)
    Path("made.csv").write_text("".join(lines[:41]), "utf-8")
    command = "audit shop.csv made.csv --journal shop-audit.jsonl"
    result = CliRunner().invoke(main, command, input="q\n", catch_exceptions=False)
    assert "Resuming after 2 answers" in result.stderr
    assert "answers or labels" in Path("audit.html").read_text("utf-8")
