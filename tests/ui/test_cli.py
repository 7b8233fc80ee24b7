import io
import os
import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import truedraw as td
from truedraw.ui.cli import demo, main

LP = """Maximize
 obj: a + 2 b + 3 c
Subject To
 cap: 2 a + 3 b + 4 c <= 7
Bounds
 -1 <= a <= 3
Generals
 a
Binaries
 b c
End
"""


@pytest.fixture(autouse=True)
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("m.lp", LP)


def write(name, text):
    with open(name, "w", encoding="utf-8", newline="") as stream:
        stream.write(text)


def run(command):
    return CliRunner().invoke(main, command, catch_exceptions=False)


@pytest.mark.parametrize(
    ("flags", "keywords"),
    [
        ("", {}),
        ("--beta 0.5 --method gumbel --backend highs", {"beta": 0.5, "method": "gumbel"}),
        ("--within 3 --time-limit 60 --memory-limit 1GB -j 1 --no-progress", {"within": 3}),
        ("--over c,a --no-replace", {"over": ["c", "a"], "replace": False}),
        ("--within 40%", {"within": "40%"}),
        ("--over b --over c*", {"over": ["b", "c"]}),
    ],
)
def test_sample_writes_what_python_draws(flags, keywords):
    result = run(f"sample m.lp -n 7 --seed 3 {flags}")
    assert (result.exit_code, result.stderr) == (0, "")
    written = pd.read_csv(io.StringIO(result.stdout))
    samples = td.sample("m.lp", n=7, seed=3, **keywords)
    assert list(written) == list(samples.names)
    assert written.to_numpy().tolist() == samples.values.tolist()


def test_no_samples_is_a_header():
    assert run("sample m.lp -n 0").stdout == "a,b,c\n"


def test_count():
    assert run("count m.lp").stdout == "14\n"
    assert run("count m.lp --over b,c").stdout == "4\n"
    write("none.cnf", "p cnf 1 2\n1 0 -1 0")
    assert run("count none.cnf").stdout == "0\n"


def test_a_count_of_more_than_4300_digits():
    write("wide.uai", "MARKOV 800 " + "1000000 " * 800 + "0")
    assert Decimal(run("count wide.uai").stdout) == 10**4800


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("sample missing.lp", "not found"),
        ("sample m.lp -n -1", "-n"),
        ("sample m.lp --method magic", "magic"),
        ("sample m.lp --backend magic", "magic"),
        ("sample m.lp --memory-limit lots", "size such as"),
        ("sample m.lp --over z", "'z'"),
        ("sample m.lp -o m.lp", "also an input"),
        ("sample m.lp -o nowhere/out.csv", "cannot write nowhere"),
        ("sample m.lp -o .", "directory"),
        ("sample m.lp -n 15 --no-replace -o out.csv", "14"),
        ("sample bad.lp -o out.csv", "'cap'"),
        ("check m.lp missing.csv", "missing.csv"),
        ("check m.lp other.csv", "other.csv: no header"),
        ("count '\x1b[2J\n.lp'", "\\x1b[2J\\n"),
        ("frobnicate", "No such command"),
    ],
)
def test_errors_are_one_line_and_change_nothing(command, message):
    write("bad.lp", LP.replace("<= 7", "<= -7"))
    write("other.csv", "x,y\n1,2\n")
    result = run(command)
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert message in result.stderr
    assert sorted(os.listdir()) == ["bad.lp", "m.lp", "other.csv"]
    assert len(td.read("m.lp").names) == 3


def test_interrupt(monkeypatch):
    def interrupted(self, n):
        yield self.sample(5)
        raise KeyboardInterrupt

    monkeypatch.setattr(td.Sampler, "batches", interrupted)
    result = run("sample m.lp -o out.csv")
    assert (result.exit_code, result.stderr) == (130, "Error: interrupted\n")
    assert os.listdir() == ["m.lp"]


def test_a_closed_pipe_is_quiet():
    command = [sys.executable, "-m", "truedraw", "sample", "m.lp", "-n", "100000000"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"a,b,c\n"
        process.stdout.close()
        assert process.stderr.read() == b""


def test_check_passes_exact_samples_and_fails_others():
    run("sample m.lp --seed 0 -o exact.csv")
    assert run("check m.lp exact.csv").exit_code == 0
    result = run("check m.lp exact.csv --beta 1")
    assert (result.exit_code, result.stdout.splitlines()[0]) == (
        1,
        "FAILED: the samples are biased",
    )
    write("wrong.csv", "a,b,c\n0,0,0\n3,1,1\n")
    result = run("check m.lp wrong.csv")
    assert (result.exit_code, result.stdout.splitlines()[0]) == (
        1,
        "FAILED: 1 infeasible, at sample 2",
    )


def test_check_reads_tables_as_people_save_them():
    text = run("sample m.lp -n 40 --seed 0").stdout
    write("s.csv", text)
    clean = run("check m.lp s.csv").stdout
    for variant in (
        "\ufeff" + text.replace("\n", "\r\n"),
        text.replace(",", ";"),
        text.replace(",", ";").replace("1", "1,0"),
        text.replace(",", "\t"),
        text.replace(",", "  "),
        text.replace(",", ", ").upper(),
        "My samples\n\n" + text + ",,\n\n",
        pd.read_csv("s.csv").astype(float).iloc[:, ::-1].to_csv(),
    ):
        write("v.csv", variant)
        assert run("check m.lp v.csv").stdout == clean
    for variant in (
        "",
        "0,0,0\n",
        "a;b;c\n1.000;0;0\n",
        "a,b,c\n",
        "a,b,c\n0,0,0,1\n",
        "a,b,c\n0,0,0\n0,0\n",
        "a,b,c,a\n0,0,0,0",
    ):
        write("v.csv", variant)
        assert run("check m.lp v.csv").exit_code == 2


def test_a_value_with_two_weights_is_refused():
    result = run("sample m.lp --weights a=1:0,1:5")
    assert result.exit_code == 2
    assert "two weights" in result.stderr


def test_check_does_not_guess_between_names_that_differ_in_case():
    write("case.lp", "min\n Ab\nst\n Ab - aB <= 0\nbinary\n Ab aB\nend\n")
    write("exact.csv", "aB,Ab\n0,0\n1,0\n1,1\n")
    assert run("check case.lp exact.csv").exit_code == 0
    write("lower.csv", "Ab,ab\n0,0\n0,1\n1,1\n")
    result = run("check case.lp lower.csv")
    assert result.exit_code == 2
    assert "'Ab' or 'aB'" in result.stderr


def test_dangerous_names_stay_text_and_come_back():
    write(
        "n.mps",
        "NAME\nROWS\n N o\nCOLUMNS\n =1+1 o 1\n \x1b[2J o 1\n"
        "BOUNDS\n BV B =1+1\n BV B \x1b[2J\nENDATA\n",
    )
    text = run("sample n.mps --seed 0").stdout
    assert text.startswith("'=1+1,\\x1b[2J\n")
    write("s.csv", text)
    result = CliRunner().invoke(main, "check n.mps s.csv", color=True)
    assert result.exit_code == 0
    assert "\x1b" not in result.output


def test_demo():
    result = run("demo")
    assert result.exit_code == 0
    assert "FAILED" in result.stdout.partition("passed")[0]
    assert "species: 1.00" in result.stdout
    roster = td.Model.from_pulp(demo.roster())
    assert (len(roster.names), np.sum(roster.row_lower == 1)) == (126, 21)


def test_a_models_encoding_is_asked_for_and_used():
    text = "Minimize\n café\nSubject To\n café + thé <= 1\nBinaries\n café thé\nEnd\n"
    with open("windows.lp", "w", encoding="cp1252") as stream:
        stream.write(text)
    assert "--encoding" in run("count windows.lp").stderr
    assert run("count windows.lp --encoding cp1252").stdout == "3\n"
    assert run("sample windows.lp --encoding cp1252 --seed 0 -o s.csv").exit_code == 0
    assert "--model-encoding" in run("check windows.lp s.csv").stderr
    assert run("check windows.lp s.csv --model-encoding cp1252").stdout.startswith("PASSED")


def test_evidence_is_used_and_never_overwritten():
    write("m.uai", "MARKOV 2 2 3 0")
    write("m.evid", "1 1 2")
    assert run("count m.uai --evidence m.evid").stdout == "2\n"
    assert run("sample m.uai --evidence m.evid -o m.evid").exit_code == 2
