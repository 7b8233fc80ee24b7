"""Journals that a release wrote open whole. Never write these files again with newer code.

The tables in this folder are generated. `wine.jsonl` is about scikit-learn's wine, each column
over its maximum. The penguins and the banking texts are other people's, and are read from
../shared where that exists. A `.clusters.csv` is the column that its journal gave.
"""

import csv
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.datasets import load_wine
from sklearn.metrics import adjusted_rand_score

from truedraw import ModelError
from truedraw.cluster import (
    Different,
    InteractiveClustering,
    Merge,
    Same,
    SimulatedUser,
    Split,
    Unsure,
)
from truedraw.data.embeddings.files import TEXT_MODEL
from truedraw.data.embeddings.texts import text_embedder
from truedraw.ui.cli import main

HERE = Path(__file__).parent
RELEASE = HERE / "565cee7"
PUBLIC = HERE.parents[2] / "shared/data/tables"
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


def laid_out(release, name):
    """A table with a release's journal beside it. Returns the table, all of it text."""
    source = HERE / "customers.csv"
    if name != "customers":
        source = PUBLIC / f"{name.removesuffix('300')}.csv"
        if not source.exists():
            pytest.skip("no ../shared")
    lines = source.read_bytes().splitlines(keepends=True)
    Path(f"{name}.csv").write_bytes(b"".join(lines[:301] if name == "banking300" else lines))
    shutil.copyfile(HERE / release / f"{name}.csv.answers.jsonl", f"{name}.csv.answers.jsonl")
    return pd.read_csv(f"{name}.csv", dtype=str, keep_default_na=False)


def resumed(name, flags="", typed="q\n", status=0):
    """What the command says, and the column that it writes."""
    command = f"cluster {name}.csv -o out.csv {flags}"
    result = CliRunner().invoke(main, command, input=typed, catch_exceptions=False)
    assert result.exit_code == status, result.output
    column = None if status else pd.read_csv("out.csv", dtype=str).cluster
    return " ".join(result.output.split()), column


def stored(name):
    return pd.read_csv(HERE / f"22cdd67/{name}.clusters.csv", dtype=str).cluster


@pytest.mark.parametrize("name", ["customers", "penguins"])
def test_journals_of_the_first_release_resume_by_the_same_command(name):
    laid_out("565cee7", name)
    journal = Path(f"{name}.csv.answers.jsonl").read_bytes()
    said, column = resumed(name, typed="label 1 first\nq\n")
    assert "Resuming after 2 answers" in said
    assert column[:2].tolist() == ["first", "first"]  # the journal ties these two rows
    assert Path(f"{name}.csv.answers.jsonl.v1").read_bytes() == journal
    said, again = resumed(name)
    assert "Resuming after 3 answers" in said
    assert again.equals(column)


def resumed_in_each_version(name, answers):
    laid_out("22cdd67", name)
    for version in (1, 2):
        with open(f"{name}.csv.answers.jsonl") as journal:
            assert json.loads(journal.readline())["version"] == version
        said, column = resumed(name)
        assert f"Resuming after {answers} answers" in said
        yield column


def test_a_journal_resumes_with_the_clusters_that_it_stored():
    for column in resumed_in_each_version("customers", 7):
        assert column.equals(stored("customers"))


def test_an_exact_journal_keeps_the_cluster_that_its_last_answer_does_not_name():
    """That release stored the guess before each answer, so the last is worked out anew."""
    for column in resumed_in_each_version("penguins", 3):
        assert (column == "1").equals(stored("penguins") == "1")
        assert set(column) == set(stored("penguins"))
        assert column[2] == "adelie"
        assert set(column[[4, 12, 13, 21, 24, 34, 35, 58, 69, 76, 81, 82, 136]]) == {"gentoo"}


def test_a_row_of_units_that_once_counted_as_data_strands_no_answer():
    for name in ("units.csv", "units.csv.answers.jsonl"):
        shutil.copyfile(HERE / "22cdd67" / name, name)
    said, column = resumed("units")
    assert "Resuming after 2 answers" in said
    assert column[1:].equals(stored("units")[1:])


def test_a_journal_about_texts_resumes_on_any_machine():
    """Embeddings differ in their last bits between processors, and between onnxruntimes."""
    laid_out("22cdd67", "banking300")
    try:
        text_embedder(TEXT_MODEL)
    except ModelError as error:
        pytest.skip(str(error))
    for flags in ("--text text --same-rows", "--text text"):
        said, column = resumed("banking300", flags)
        assert "Resuming after 3 answers" in said
        assert column.equals(stored("banking300"))


@pytest.mark.parametrize(
    ("column", "value"), [("age", "52"), ("revenue", "$77.10"), ("last_order", "2026-03-01")]
)
def test_one_corrected_number_is_found_and_named(column, value):
    table = laid_out("22cdd67", "customers")
    table.loc[700, column] = value
    table.to_csv("customers.csv", index=False)
    said, clusters = resumed("customers")
    assert f"1 row changed: row 701 ({column})." in said
    assert clusters.equals(stored("customers"))


@pytest.mark.parametrize("release", ["565cee7", "22cdd67"])
@pytest.mark.parametrize(("flags", "typed"), [("--same-rows", "q\n"), ("", "y\nq\n")])
def test_other_corrections_are_confirmed_once(release, flags, typed):
    table = laid_out(release, "customers")
    journal = Path("customers.csv.answers.jsonl").read_bytes()
    table.loc[[3, 900], ["age", "plan"]] = "52", "ent"
    table.to_csv("customers.csv", index=False)
    assert "--same-rows" in resumed("customers", typed="n\n", status=2)[0]
    assert Path("customers.csv.answers.jsonl").read_bytes() == journal
    said, confirmed = resumed("customers", flags, typed)
    assert "as you confirmed" in said
    assert release == "565cee7" or confirmed.equals(stored("customers"))
    said, again = resumed("customers")
    assert "confirm" not in said
    assert again.equals(confirmed)


@pytest.mark.parametrize(("release", "answers"), [("565cee7", 2), ("22cdd67", 7)])
def test_other_columns_take_effect_and_stay(release, answers):
    laid_out(release, "customers")
    for flags in ("--columns plan,revenue", ""):
        said, _ = resumed("customers", flags)
        assert "Using 2 columns: Amounts, on a log scale: revenue Categories: plan (3)" in said
        assert f"Resuming after {answers} answers" in said


def test_a_renamed_column_stays_in_use():
    laid_out("22cdd67", "customers").rename(columns={"age": "years"}).to_csv(
        "customers.csv", index=False
    )
    said, column = resumed("customers", "--ignore segment")
    assert "Numbers: orders, years, nps" in said
    assert column.equals(stored("customers"))


def test_a_sorted_table_is_followed_where_its_ids_give_the_old_order():
    table = laid_out("22cdd67", "customers").sort_values("age")
    table.to_csv("customers.csv", index=False)
    said, column = resumed("customers")
    assert "another order" in said
    assert column.tolist() == stored("customers")[table.index].tolist()


@pytest.mark.parametrize("release", ["565cee7", "22cdd67"])
@pytest.mark.parametrize(("name", "key"), [("customers", "age"), ("penguins", "body_mass_g")])
@pytest.mark.parametrize("edit", ["sort", "shuffle", "shorten"])
def test_moved_rows_are_refused_whatever_is_confirmed(release, name, key, edit):
    table = laid_out(release, name).drop(columns="customer_id", errors="ignore")
    journal = Path(f"{name}.csv.answers.jsonl").read_bytes()
    edited = {
        "sort": table.sort_values(key),
        "shuffle": table.sample(frac=1, random_state=0),
        "shorten": table[1:],
    }
    edited[edit].to_csv(f"{name}.csv", index=False)
    assert "in their old order" in resumed(name, "--same-rows", status=2)[0]
    assert Path(f"{name}.csv.answers.jsonl").read_bytes() == journal
