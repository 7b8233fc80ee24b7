"""What the terminal's screens advise, and finding and correcting from them, at 80 × 24."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from ui.planted import KINDS, SLIP, insects, one_telling_column, with_a_slip

from truedraw._text import percent
from truedraw.cluster import InteractiveClustering, Label
from truedraw.ui import load_items
from truedraw.ui.cli import main

JOURNAL = "t.csv.answers.jsonl"
ADVICE = r"Likely misplaced: [\d.]+% of rows \([\d.]+% to [\d.]+%\)\. Next: \w+"


@pytest.fixture(autouse=True)
def _table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("LINES", "24")
    insects().to_csv("t.csv", index=False)


def screens(*lines, flags=""):
    """The first screen, the one after each line, and the closing report."""
    typed = "".join(f"{line}\n" for line in lines)
    result = CliRunner().invoke(main, f"cluster t.csv {flags}", typed, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return re.split(r"^(?:clusters|name|pair|found)> .*\n", result.stderr, flags=re.MULTILINE)


def saved():
    return InteractiveClustering.resume(JOURNAL, load_items("t.csv"))


def fits(screen):
    return screen.count("\n") < 24 and max(map(len, screen.split("\n"))) < 80


def flat(screen):
    return " ".join(screen.split())


@pytest.mark.parametrize("tolerance", [0, 0.25])
def test_every_screen_gives_the_estimate_and_the_next_step(tolerance):
    shown = screens("label", "c", "pairs", "find day", flags=f"--tolerance {tolerance}")
    assert all(re.search(ADVICE, flat(screen)) for screen in shown)
    assert all(map(fits, shown))
    review = saved().review()
    share = review.misplaced
    figures = f"{percent(share.value)} of rows ({percent(share.low)} to {percent(share.high)})"
    step = {"clusters": "work on clusters (s, m)", "rows": "name rows (type label)", "done": "stop"}
    assert f"{figures}. Next: {step[review.next]}" in flat(shown[0])
    says_question = ["a question, not the result" in screen for screen in shown]
    assert says_question == [not tolerance, False, not tolerance, False, False, False]


def test_a_wide_table_with_many_names_fits_and_leads_with_what_matters():
    table, kinds = one_telling_column(columns=40)
    table.assign(note="a long text " * 50).to_csv("t.csv", index=False)
    run = InteractiveClustering(load_items("t.csv"), init=kinds, journal=JOURNAL)
    run.tell([Label(row, str(kinds[row])) for row in range(10)])
    first, row, _, pair, _ = screens("label", "c", "pairs")
    assert all(map(fits, [first, row, pair]))
    assert re.search(r"\n +row +c37 ", first)
    assert re.search(r"\n  (high|low) c37", first)
    for screen in (first, row, pair):
        assert "Columns that matter most: c37" in screen
    assert re.search(r"row \d+\nc37 ", row)
    assert re.search(r"row \d+\nc37 ", pair)
    saved().tell([Label(row, f"the name of row {row:20}") for row in range(10, 70)])
    row = screens("label")[1]
    assert fits(row)
    assert "more: Tab completes a name" in row


def test_a_suspect_answer_is_pointed_out_and_taken_back():
    answers = with_a_slip(load_items("t.csv"), journal=JOURNAL).answers
    *shown, after, _ = screens("label", f"u {SLIP}")
    for screen in shown:
        assert fits(screen)
        assert 'Answer 7 looks wrong: row 7 is "wasps". check corrects it, u 7' in flat(screen)
    assert "looks wrong" not in after
    assert saved().answers == answers[: SLIP - 1] + answers[SLIP:]


def test_a_suspect_answer_is_corrected():
    answers = with_a_slip(load_items("t.csv"), journal=JOURNAL).answers
    assert "Run again, and type check" in flat(screens()[-1])
    _, asked, after, _ = screens("check", "ants")
    assert re.search(r"\n +row 7\n", asked)
    assert 'Corrected: row 7 is "ants"' in after
    assert saved().answers == [*answers[: SLIP - 1], *answers[SLIP:], Label(6, "ants")]


def test_an_answer_about_clusters_is_checked_and_taken_back():
    said = screens("name 0 ants", "name 1 bees", "check 1", "y", "u 5", "check")
    assert 'Answer 1 was: the name "ants" for 20 rows' in said[3]
    assert "There is no answer 5" in said[4]
    assert "No answer looks wrong" in said[5]
    assert [answer.name for answer in saved().answers] == ["bees"]


def test_undo_brings_back_a_skipped_row():
    _, _, second, third, back, _ = screens("label", "ants", "k", "u")
    [row] = re.findall(r"\n +row (\d+)\n", second)
    assert f"row {row}\n" not in third
    assert f"row {row}\n" in back
    assert len(saved().answers) == 1


def test_a_conflict_states_the_new_answer():
    said = screens("y 1 2", "n 1 2", "n")[2]
    assert "Your new answer: rows 1 and 2 belong apart." in said


def test_rows_are_found_and_named():
    lines = ["label all x", "find ZURICH", "label 21, 22 swiss", "label all alpine", "y", "f .*"]
    _, early, found, named, _, literal, _ = screens(*lines)
    assert "No rows are listed" in early
    assert '3 rows match "ZURICH"' in found
    assert re.findall(r"\n +(\d+) ", found) == ["21", "22", "23"]
    assert 'rows 21, 22 are "swiss"' in named
    assert re.search(r"\*22 +swiss", named)
    assert '1 row matches ".*"' in literal
    assert saved().answers == [Label(row, "alpine") for row in (20, 21, 22)]


def test_all_means_the_page_that_is_listed():
    _, _, first, second, _, _ = screens("label", "/day", "", "label all seen")
    assert '56 rows match "day": 1 to' in first
    assert fits(first)
    listed = [int(number) - 1 for number in re.findall(r"\n +(\d+) ", second)]
    assert min(listed) > 0
    assert saved().answers == [Label(row, "seen") for row in listed]


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_confidence_is_a_further_column(suffix):
    if suffix == "parquet":
        pytest.importorskip("pyarrow")
    table = insects().assign(confidence="mine")
    table.loc[3, ["x", "y"]] = np.nan
    table.to_csv("t.csv", index=False)
    screens("label 1 ants", flags=f"--confidence -o out.{suffix}")
    out = {"csv": pd.read_csv, "xlsx": pd.read_excel, "parquet": pd.read_parquet}[suffix](
        f"out.{suffix}"
    )
    assert list(out.columns) == [*table.columns, "cluster", "confidence_2"]
    assert pd.isna(out.confidence_2[3])
    assert np.allclose(out.confidence_2.drop(3).astype(float), saved().confidence_, atol=5e-4)


def test_a_simulation_has_no_tolerance_unless_asked():
    insects().assign(kind=KINDS).to_csv("t.csv", index=False)
    result = CliRunner().invoke(main, f"cluster t.csv --simulate kind --journal {JOURNAL}")
    assert "confidence" not in pd.read_csv(io.StringIO(result.stdout))
    assert saved().tolerance == 0
