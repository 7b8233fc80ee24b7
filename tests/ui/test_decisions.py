import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import truedraw as td
from truedraw.ui.cli import main

LP = """Maximize
 obj: a + 2 b + 3 c
Subject To
 cap: 2 a + 3 b + 4 c + spare <= 7
Bounds
 0 <= a <= 3
Generals
 a
Binaries
 b c
End
"""


@pytest.fixture(autouse=True)
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("m.lp").write_text(LP)


def run(command):
    return CliRunner().invoke(main, command, catch_exceptions=False)


def test_diverse_writes_what_python_finds():
    result = run("diverse m.lp -n 3 --within 2 --seed 1 --time-limit 600")
    plans = td.diverse("m.lp", 3, 2, seed=1, time_limit=600)
    assert pd.read_csv(io.StringIO(result.stdout)).equals(plans.to_pandas())
    assert "not random" in result.stderr
    assert "Warning: 9 solutions were asked for" in run("diverse m.lp -n 9 --within 0").stderr


def test_ranges_writes_features_as_text():
    Path("line.cnf").write_text("c 1 =HYPERLINK(1)\nc 2 B\np cnf 2 1\n1 0\n")
    result = run("ranges line.cnf -o ranges.csv")
    written = pd.read_csv("ranges.csv")
    assert list(written) == ["variable", "low", "high", "feature"]
    assert written.to_numpy().tolist() == [["x1", 1, 1, "'=HYPERLINK(1)"], ["x2", 0, 1, "B"]]
    assert "1 of 2 variables" in result.stderr


def test_lottery_writes_its_list_and_the_chances():
    result = run("lottery m.lp --over b,c --seed 0 --chances chances.csv")
    assert result.stdout == td.lottery("m.lp", "b,c", seed=0).as_csv()
    assert pd.read_csv("chances.csv").to_numpy().tolist() == [["b", 1], ["c", 1]]


def test_sample_takes_weights_and_names_what_it_leaves_out():
    result = run("sample m.lp -n 50 --seed 0 --weights a=0:0,2..3:9 --weights b,c=1:0.5")
    with pytest.warns(UserWarning, match="left out"):
        samples = td.sample("m.lp", 50, seed=0, weights={"a": {0: 0, 2: 9, 3: 9}, "b,c": {1: 0.5}})
    assert np.array_equal(pd.read_csv(io.StringIO(result.stdout)), samples.values)
    assert result.stderr.startswith("Warning: 1 continuous variable left out: 'spare'")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("sample m.lp --weights a=5", "is not like"),
        ("sample m.lp --weights a=0:-1", "from 0 up"),
        ("sample m.lp --weights z=0:1", "weights names 'z'"),
        ("ranges m.lp -o m.lp", "also an input"),
        ("lottery m.lp -o x.csv --chances x.csv", "another file"),
        ("lottery m.lp --over a", "needs candidates"),
        ("diverse none.lp", "none.lp"),
    ],
)
def test_a_mistake_gets_one_line(command, message):
    result = run(command)
    assert result.exit_code == 2
    assert message in result.stderr
    assert Path("m.lp").read_text() == LP
