"""`truedraw cluster`: its commands, its flags and the files that it writes."""

import csv
import io
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.metrics import adjusted_rand_score

from truedraw.cluster import (
    Different,
    InteractiveClustering,
    Label,
    Merge,
    Move,
    Name,
    Same,
    Split,
    Unsure,
)
from truedraw.ui import load_items
from truedraw.ui.cli import main

KINDS = np.repeat([0, 1, 2], 8)
POINTS = (np.random.default_rng(0).normal(size=(24, 2)) + 9 * KINDS[:, None]).round(2)
TABLE = pd.DataFrame({"id": range(1, 25), "x": POINTS[:, 0], "y": POINTS[:, 1], "kind": KINDS})
TRICKS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =A1", "a;=A1", "<b>x</b>", "\x1b[2J", "a\n=A1"]


@pytest.fixture(autouse=True)
def _table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "200")
    TABLE.to_csv("t.csv", index=False)


def cluster(command, *lines, status=0):
    typed = "".join(f"{line}\n" for line in lines)
    result = CliRunner().invoke(main, f"cluster {command}", typed, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def saved(**keywords):
    return InteractiveClustering.resume("t.csv.answers.jsonl", load_items("t.csv", **keywords))


def test_a_simulation_writes_the_input_and_a_cluster():
    result = cluster("t.csv --simulate kind")
    assert "Using 2 columns: x, y\nOnly shown: id (id); kind (as asked)" in result.stderr
    out = pd.read_csv(io.StringIO(result.stdout))
    assert out.equals(TABLE.assign(cluster=KINDS))
    assert os.listdir() == ["t.csv"]


def test_a_european_file_gives_the_same_clusters_and_keeps_its_separator():
    text = TABLE.to_csv(index=False, sep=";", decimal=",", lineterminator="\r\n")
    Path("e.csv").write_bytes(f"\ufeffMessungen;;;\r\n;;;\r\n {text}\r\n".encode())
    clean, saved = (
        cluster(f"{name} --simulate kind --max-questions 1").stdout for name in ("t.csv", "e.csv")
    )
    assert saved == clean.replace(",", ";").replace(".", ",")


@pytest.mark.parametrize(
    "flags", ["--pairs --max-questions 12", "--concepts boxes -k 3 --seed 4", "--init kind"]
)
def test_other_ways_to_the_same_clusters(flags):
    out = pd.read_csv(io.StringIO(cluster(f"t.csv --simulate kind {flags}").stdout))
    assert adjusted_rand_score(KINDS, out.cluster) == 1


def written(result):
    return pd.read_csv(io.StringIO(result.stdout), dtype=str).cluster.tolist()


@pytest.mark.parametrize("tolerance", ["", "--tolerance 0"])
@pytest.mark.parametrize(
    ("lines", "answer"),
    [
        (["merge 0 and 1, 2", "u", "S0"], Split(0)),  # one undo takes back both merges
        (["m 1 2"], Merge(1, 2)),
        (["mv 1 2"], Move(0, 2)),
        (["name 1 Top  up "], Name(1, "Top up")),
        (["label 9 bees"], Label(8, "bees")),
    ],
)
def test_each_command_records_its_answer(lines, answer, tolerance):
    cluster(f"t.csv --init kind {tolerance}", *lines)
    assert saved(ignore=["kind"]).answers == [answer]
    assert saved(ignore=["kind"]).tolerance == (0 if tolerance else 0.25)


def test_a_row_taken_out_leaves_alone():
    labels = written(cluster("t.csv --init kind", "mv 1"))
    assert labels[0] != "0"
    assert labels[1:] == [str(kind) for kind in KINDS[1:]]


def test_ids_and_names_last_through_undo_resume_and_accept():
    command = "t.csv --init kind"
    first = written(cluster(command, "mv 1 2", "name 1 bees"))
    assert first == ["2"] + ["0"] * 7 + ["bees"] * 8 + ["2"] * 8
    assert len(set(written(cluster(command, "m 0 1 2")))) == 1
    result = cluster(command, "u", "v 2", "a")
    assert written(result) == first
    assert 'Cluster 1 "bees": 8 rows' in result.stderr
    assert re.search(r"\n +\*1 ", result.stderr)
    assert written(cluster(command)) == first


def test_equal_names_merge_and_a_number_is_not_taken_for_an_id():
    labels = written(cluster("t.csv --init kind", "name 0 2", "name 1 2"))
    assert labels == ["2"] * 16 + ["unnamed 2"] * 8


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_name_is_never_a_formula_or_an_escape(suffix):
    said = cluster(f"t.csv --init kind -o o.{suffix}", "name 0 =1+1", "name 1 \x1b[2J", "l").stderr
    assert "\x1b" not in said
    if suffix == "xlsx":
        cells = openpyxl.load_workbook("o.xlsx").active["E"][8:10]
        assert [(c.value, c.data_type) for c in cells] == [("=1+1", "s"), (r"\x1b[2J", "s")]
    else:
        assert pd.read_csv("o.csv").cluster[7:9].tolist() == ["'=1+1", r"\x1b[2J"]


def test_rows_are_named_in_turn():
    lines = ["name 0 ants", "label", "bees", "k", "#0", "#77", '"q"', "u", "q"]
    said = cluster("t.csv --init kind", *lines).stderr
    first, skipped, second, *_ = [int(n) - 1 for n in re.findall(r"\n +row (\d+)\n", said)]
    assert saved(ignore=["kind"]).answers[1:] == [Label(first, "bees"), Label(second, "ants")]
    assert second != skipped
    assert "No name has the number 77" in said


def test_what_an_answer_did_to_other_rows_is_said():
    labels = written(result := cluster("t.csv --init kind", "label 10 bees"))
    assert labels[8:16] == ["bees"] * 8
    assert 'Noted: row 10 is "bees". 7 other rows followed.' in result.stderr
    labels = written(result := cluster("t.csv --init kind", "name 1 wasps"))
    assert labels[8:16] == ["wasps", "bees"] + ["wasps"] * 6
    assert 'Named 1 "wasps". Your answers about rows keep 1 row apart, in 3.' in result.stderr


def test_the_help_fits_a_small_terminal(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    assert cluster("t.csv", "h").stderr.split("clusters> ")[1].count("\n") < 24


def test_pages_hold_every_cluster_once_with_five_rows(monkeypatch):
    monkeypatch.setenv("LINES", "24")
    monkeypatch.setenv("COLUMNS", "80")
    kinds = np.repeat(np.arange(9), 12)
    x = np.random.default_rng(0).normal(size=len(kinds)) + 3 * kinds
    pd.DataFrame({"x": x, "kind": kinds}).to_csv("t.csv", index=False)
    pages = cluster("t.csv --init kind", *[""] * 5).stderr.split("clusters> \n")[:6]
    assert "That was the last page" in pages.pop()
    shown = []
    for page in pages:
        assert page.count("\n") < 24
        assert "split: it mixes kinds" in page
        for id, block in re.findall(r"Cluster (\d+):(.*?)(?=Cluster|s N split)", page, re.DOTALL):
            rows = [int(number) - 1 for number in re.findall(r"\n +(\d+) ", block)]
            assert len(set(rows)) >= 5
            assert set(kinds[rows]) == {int(id)}
            shown.append(int(id))
    assert shown == list(saved(ignore=["kind"]).review().order)

    said = cluster("t.csv --init kind", "", "", f"name {shown[3]} a", f"s {shown[8]}").stderr
    *_, before, named, split, _ = said.split("clusters> ")
    assert re.findall(r"Cluster (\d+)", named) == re.findall(r"Cluster (\d+)", before)
    assert re.findall(r"Cluster (\d+)", split) == [str(shown[8]), "9"]


def test_pairs_stand_side_by_side():
    said = cluster("t.csv --pairs", "y", "k", "q").stderr
    shown = [(int(i) - 1, int(j) - 1) for i, j in re.findall(r"row (\d+) +row (\d+)", said)]
    assert saved().answers == [Same(*shown[0]), Unsure(*shown[1])]
    assert re.search(rf"\nx +{POINTS[shown[0][0], 0]} +{POINTS[shown[0][1], 0]}\n", said)


def test_a_tall_pair_keeps_the_columns_that_differ(monkeypatch):
    cells = np.random.default_rng(0).integers(0, 9, (24, 30))
    cells[1, 3:] = cells[0, 3:]
    cells[1, :3] = cells[0, :3] + 1
    pd.DataFrame(cells).add_prefix("重さ").to_csv("t.csv", index=False)
    for lines, shown in [("24", 3), ("50", 30)]:
        monkeypatch.setenv("LINES", lines)
        said = cluster("t.csv", "r 1 2").stderr.split("clusters> ")[1]
        assert sorted(map(int, re.findall(r"\n重さ(\d+) ", said))) == list(range(shown))


def test_the_terminal_goes_on_from_a_notebook():
    items = load_items("t.csv", ignore=["kind"])
    run = InteractiveClustering(items, init=KINDS, tolerance=0.25, journal="t.csv.answers.jsonl")
    run.ask()
    run.tell(Name(1, "bees"))
    assert written(cluster("t.csv --ignore kind", "name 2 ants"))[15:17] == ["bees", "ants"]


def test_a_contradiction_is_put_to_the_person():
    said = cluster("t.csv", "y 1 2", "n 1 2", "", "q").stderr
    assert "contradicts answer 1 (rows 1 and 2 belong together)" in said
    assert saved().answers == [Same(0, 1)]
    cluster("t.csv", "n 1 2", "y")
    assert saved().answers == [Different(0, 1)]
    assert "Brought back 1 answer" in cluster("t.csv", "u").stderr
    assert saved().answers == [Same(0, 1)]


def test_a_shape_that_does_not_fit_is_explained_without_python():
    Path("line.csv").write_text("x,kind\n0,a\n1,a\n4,b\n5,b\n8,a\n9,a\n")
    said = cluster("line.csv --concepts halfspaces --simulate kind", status=2).stderr
    assert "--concepts neighbors allows any" in said
    lines = ["y 3 4", "n 2 3", "n 4 5", "y", "q"]
    said = cluster("line.csv --concepts halfspaces --tolerance 0 --ignore kind", *lines).stderr
    assert "continue_with" not in said
    assert "clusters after 3 answers" in said.partition("any shape?")[2]


def test_looking_and_mistyping_record_nothing():
    replies = {
        "s 99": "There is no cluster 99",
        "m 0 0": "two different clusters",
        "mv 99 0": "There is no row 99",
        "s x": 'Write it as in "s 2"',
        "name 0": 'Write it as in "nm 2 refunds"',
        'name 0 " "': "The name is empty",
        "n 0 bees": "To name a cluster",
        "label 99 bees": "There is no row 99",
        "c 0 99": "There is no cluster 99",
        "u": "nothing to undo",
        "frob": "'frob' is not a command",
        "v 0 2": "most doubtful",
        "r 3 4": "row 3",
        "g": "The best guess so far",
        "h": "take back the last answer",
    }
    screens = cluster("t.csv", *replies).stderr.split("clusters> ")[1:]
    for reply, screen in zip(replies.values(), screens, strict=False):
        assert reply in screen
    assert len(screens) == len(replies) + 1
    assert not saved().answers


def test_reopen_restart_and_changed_data():
    cluster("t.csv", "a")
    assert "was accepted" in cluster("t.csv", "y 1 2").stderr
    cluster("t.csv --reopen", "y 1 2")
    assert saved().answers == [Same(0, 1)]
    journal = Path("t.csv.answers.jsonl").read_bytes()
    TABLE[1:].assign(x=TABLE.x + 1, y=TABLE.y + 1).to_csv("t.csv", index=False)
    assert "pass --restart" in cluster("t.csv", status=2).stderr
    cluster("t.csv --restart")
    assert not saved().answers
    assert Path("t.csv.answers-2.jsonl").read_bytes() == journal


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-o t.csv", "also an input"),
        ("-o link.csv", "also an input"),
        ("-o t.csv.answers.jsonl", "where the answers are saved"),
        ("-o nowhere/out.csv", "cannot write"),
        ("-o out.npy", "cannot write .npy"),
        ("--journal t.csv --restart", "no .jsonl file"),
        ("--simulate species", "no column 'species'"),
        ("--max-questions 3", "needs --simulate"),
    ],
)
def test_refusals_come_before_any_question(flags, message):
    os.link("t.csv", "link.csv")
    before = Path("t.csv").read_bytes()
    result = cluster(f"t.csv {flags}", "a", status=2)
    assert message in result.stderr
    assert sorted(os.listdir()) == ["link.csv", "t.csv"]
    assert Path("t.csv").read_bytes() == before


def test_no_row_and_no_column_is_lost():
    table = TABLE.assign(cluster="mine")
    table.loc[3, ["x", "y"]] = table.loc[5, "x"] = np.nan
    table.to_csv("t.csv", index=False)
    result = cluster("t.csv --init kind", "a")
    out = pd.read_csv(io.StringIO(result.stdout))
    assert out.drop(columns="cluster_2").equals(table)
    assert np.flatnonzero(out.cluster_2.isna()).tolist() == [3]
    assert "1 row could not be used" in result.stderr


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "parquet"])
def test_formulas_and_escapes_stay_text(suffix):
    if suffix == "parquet":
        pytest.importorskip("pyarrow")
    TABLE.assign(**{"=note": (TRICKS * 3)[:24]}).to_csv("t.csv", index=False, quoting=csv.QUOTE_ALL)
    said = cluster(f"t.csv --init kind -o out.{suffix}", "v 0", "r 8 9", "a").stderr
    assert r"\x1b[2J" in said
    assert "\x1b" not in said
    expected = ["=note", *(trick.replace("\x1b", r"\x1b") for trick in TRICKS)]
    if suffix == "xlsx":
        cells = openpyxl.load_workbook("out.xlsx").active["E"][:10]
        assert [(cell.value, cell.data_type) for cell in cells] == [(t, "s") for t in expected]
    elif suffix == "parquet":
        assert list(pd.read_parquet("out.parquet")["=note"][:9]) == expected[1:]
    else:
        with open(f"out.{suffix}", newline="") as stream:
            rows = list(csv.reader(stream, delimiter="," if suffix == "csv" else "\t"))
        assert [row[4] for row in rows[:10]] == ["'" + t for t in expected[:6]] + expected[6:]
        assert [float(row[1]) for row in rows[1:]] == list(TABLE.x)  # a minus sign is no formula


@pytest.mark.parametrize("suffix", ["xlsx", "parquet"])
def test_numbers_from_a_text_file_are_stored_as_numbers(suffix):
    if suffix == "parquet":
        pytest.importorskip("pyarrow")
    Path("e.csv").write_text("x;mass;n;code\n1,5;3.750;7;007\n-2,25;4.100;;012\n")
    cluster(f"e.csv -o out.{suffix}")
    if suffix == "xlsx":
        first = list(openpyxl.load_workbook("out.xlsx").active.values)[1]
    else:
        first = pd.read_parquet("out.parquet").iloc[0]
    assert list(first)[:4] == [1.5, 3750, 7, "007"]


def test_sampling_and_help_import_no_slow_library():
    Path("m.cnf").write_text("p cnf 2 1\n1 2 0\n")
    script = """
import json, sys
from truedraw.ui.cli import main
main(["--help"], standalone_mode=False)
main(["sample", "m.cnf", "-o", "out.csv"], standalone_mode=False)
print(json.dumps(list(sys.modules)))
"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True, timeout=120)
    assert Path("out.csv").exists()
    slow = {"pandas", "sklearn", "networkx", "scipy.linalg", "scipy.special", "scipy.optimize"}
    assert not slow & set(json.loads(printed.splitlines()[-1]))


def test_reopen_takes_back_the_acceptance_and_no_later_answer():
    cluster("t.csv", "a")
    saved().tell(Same(0, 1))
    cluster("t.csv --reopen")
    assert saved().answers == [Same(0, 1)]


def test_nobody_is_told_to_repeat_a_restart():
    assert "The same command without --restart" in cluster("t.csv --restart", "y 1 2").stderr


def test_no_letter_is_offered_as_a_command_once_it_is_a_name():
    said = cluster("t.csv --init kind", "name 0 y", "name 1 k", "name 2 n", "label").stderr
    assert "Type its name.\nOr skip can't tell" in said


def test_no_memory_limit_is_advised_where_there_is_none(monkeypatch):
    def run_out(*_, **__):
        raise MemoryError

    monkeypatch.setattr(InteractiveClustering, "__init__", run_out)
    assert cluster("t.csv", status=2).stderr.endswith("ran out of memory\n")


def test_rows_that_are_looked_at_do_not_pass_for_the_question():
    said = cluster("t.csv --pairs", "r 3 4", "y").stderr
    [same] = saved().answers
    assert f"still about row {same.i + 1} and row {same.j + 1}.\npair> y" in said
