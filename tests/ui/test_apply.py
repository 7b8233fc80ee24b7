"""`truedraw apply`."""

import io
import shutil
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner
from shop import customers
from sklearn.metrics import adjusted_rand_score

from truedraw.cluster import InteractiveClustering, Label
from truedraw.ui import load_items
from truedraw.ui.cli import main

JUNE, JULY = customers(150), customers(60, seed=1)
NAMES = {"lapsed": "lapsed", "regular": "<b>regular</b>", "key": "=1+1"}


def run(command, code=0, typed=""):
    result = CliRunner().invoke(main, command, input=typed, catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result.stdout, " ".join(result.stderr.split())


def clusters(text, **dialect):
    return pd.read_csv(io.StringIO(text), dtype=str, **dialect).cluster.tolist()


@pytest.fixture(scope="module")
def answered(tmp_path_factory):
    folder = tmp_path_factory.mktemp("answered")
    JUNE.to_csv(folder / "june.csv", index=False)
    JULY.to_csv(folder / "july.csv", index=False)
    items = load_items(folder / "june.csv", ignore=["segment"])
    session = InteractiveClustering(
        items, journal=folder / "june.csv.answers.jsonl", tolerance=0.25
    )
    session.tell([Label(row, NAMES[JUNE.segment[row]]) for row in range(30)])
    return folder


@pytest.fixture(autouse=True)
def files(answered, tmp_path, monkeypatch):
    shutil.copytree(answered, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def test_new_rows_get_the_names_as_text_and_no_file_changes():
    before = {path: path.read_bytes() for path in Path().iterdir()}
    table, said = run("apply june.csv july.csv")
    right = JULY.segment.map(NAMES).replace("=1+1", "'=1+1")
    assert (right == clusters(table)).mean() >= 0.9
    assert pd.read_csv(io.StringIO(table), dtype=str).revenue.tolist() == JULY.revenue.tolist()
    assert "after 30 answers" in said
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize("rows", ["segment == 'key'", "score == ''", "index == 7", "age > '6'"])
def test_a_subset_keeps_its_labels(rows):
    session = InteractiveClustering.resume("june.csv.answers.jsonl", load_items("june.csv"))
    whole = [(session.names_[id] or str(id)).replace("=", "'=") for id in session.labels_]
    subset = JUNE.query(rows)[::-1]
    subset.to_csv("part.csv", index=False)
    assert clusters(run("apply june.csv part.csv")[0]) == [whole[row] for row in subset.index]


def test_a_file_saved_another_way_gets_the_same_labels():
    saved = JULY.drop(columns="segment").iloc[:, ::-1].rename(columns=str.upper)
    saved["PLAN"] = saved["PLAN"].str.title()
    saved["LAST_SEEN"] = pd.to_datetime(saved["LAST_SEEN"]).dt.strftime("%d.%m.%Y")
    saved.to_csv("saved.csv", sep=";", encoding="cp1252", index=False)
    assert "--encoding" in run("apply june.csv saved.csv", code=2)[1]
    table, _ = run("apply june.csv saved.csv --encoding cp1252")
    assert clusters(table, sep=";") == clusters(run("apply june.csv july.csv")[0])


def test_an_unseen_category_is_reported_and_its_rows_are_labelled():
    JULY.assign(region=["West"] * 2 + ["North"] * 58).to_csv("july.csv", index=False)
    table, said = run("apply june.csv july.csv")
    assert "region: unseen categories" in said
    assert "West, in row 1, 2" in said
    session = InteractiveClustering.resume("june.csv.answers.jsonl", load_items("june.csv"))
    is_known = session.predict(session.items.transform("july.csv")) >= 0
    assert [isinstance(name, str) for name in clusters(table)] == is_known.tolist()
    assert is_known[:2].all()


def test_rows_of_a_new_kind_get_no_cluster_and_are_reported():
    new = JUNE[:6].copy()
    new.loc[[1, 4], "age"] = "900"
    new.to_csv("new.csv", index=False)
    table, said = run("apply june.csv new.csv --confidence")
    out = pd.read_csv(io.StringIO(table))
    assert out.cluster.isna().tolist() == [row in (1, 4) for row in range(6)]
    assert "No cluster for 2 rows unlike every row of june.csv: row 2, 5." in said
    session = InteractiveClustering.resume("june.csv.answers.jsonl", load_items("june.csv"))
    expected = session.confidence_[:6] * out.cluster.notna()
    assert out.confidence.tolist() == pytest.approx(expected.tolist(), abs=5e-4)
    new.loc[[1, 4]].to_csv("new.csv", index=False)
    assert run("apply june.csv new.csv")[0].count(",\n") == 2


def test_a_table_with_appended_rows_keeps_its_answers():
    pd.concat([JUNE, JULY]).to_csv("june.csv", index=False)
    table, said = run("cluster june.csv --ignore segment", typed="q\n")
    assert "Resuming after 30 answers" in said
    assert adjusted_rand_score([*JUNE.segment, *JULY.segment], clusters(table)) > 0.8
    applied = clusters(run("apply june.csv july.csv")[0])
    assert adjusted_rand_score(applied, clusters(table)[len(JUNE) :]) == 1


def test_answers_of_the_first_release_apply_with_their_flags():
    shutil.copytree(Path(__file__).parents[1] / "released/565cee7", "old")
    command = "apply old/shop.csv old/shop.csv --journal old/shop-accepted.jsonl"
    assert "repeat the flags" in run(command, code=2)[1]
    table, _ = run(f"{command} --columns revenue,orders --no-scale")
    assert adjusted_rand_score(pd.read_csv("old/shop.csv").kind, clusters(table)) == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("july.csv june.csv", "no saved answers in july.csv.answers.jsonl"),
        ("july.csv june.csv --journal june.csv.answers.jsonl", "clustered first"),
        ("june.csv less.csv", "less.csv has no column 'plan', 'age'"),
        ("june.csv euros.csv", "is in € in euros.csv, but in $ in june.csv"),
        ("june.csv absent.csv", "absent.csv"),
        ("june.csv july.csv -o june.csv", "also an input"),
        ("june.csv july.csv -o july.csv", "also an input"),
        ("june.csv july.csv -o june.csv.answers.jsonl", "answers are saved"),
    ],
)
def test_a_refusal_names_its_cause_and_changes_no_file(arguments, message):
    JULY.drop(columns=["plan", "age"]).to_csv("less.csv", index=False)
    JULY.assign(revenue=JULY.revenue.str.replace("$", "€")).to_csv("euros.csv", index=False)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert message in run(f"apply {arguments}", code=2)[1]
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
