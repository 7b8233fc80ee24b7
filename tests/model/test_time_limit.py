"""`time_limit` covers reading. The clock is a counter, so nothing here depends on real time."""

import gzip
import time
from decimal import Decimal

import pytest
from click.testing import CliRunner
from model_points import fields

import truedraw as td
from truedraw.model import files
from truedraw.model.formats import clauses, lp_text, pieces
from truedraw.ui.cli import main

LONG = 4_000_000  # characters
LOOKS = 20  # at the clock, within the limit
# The start of a file, a part to repeat, and an end that is an error once it is reached.
FILES = {
    "clauses.cnf": ("p cnf 2 2000000\n", "1 2 0\n", "?"),
    "comments.cnf": ("p cnf 2 1\n", "c\n", "?"),
    "one line.cnf": ("p cnf 2 2000000\n", "1 2 0 ", "?"),
    "shown.cnf": ("p cnf 2 0\nc p show", " 1", " ? 0"),
    "rows.lp": ("Min\n x\nst\n", "x <= 1\n", "?\nEnd"),
    "one line.lp": ("Min\n x", " + x", " ?\nEnd"),
    "sides.mps": ("ROWS\n L c\nCOLUMNS\n x c 1\nRHS\n", " R c 1\n", "?\nENDATA"),
    "rows.opb": ("", "+1 x1 >= 1 ;\n", "?"),
    "one line.opb": ("", "+1 x1 ", "?"),
    "one line.uai": ("MARKOV 1 2 2000000", " 1 0", " ?"),
    "blank.uai": ("MARKOV", "\n", "?"),
}
CALLS = {
    "read": td.read,
    "count": td.count,
    "log_partition": td.log_partition,
    "sample": td.sample,
    "Sampler": td.Sampler,
    "marginals": td.marginals,
    "forecast": td.forecast,
    "check": lambda path, **keywords: td.check(path, [[1, 1]], **keywords),
}


@pytest.fixture
def clock(monkeypatch):
    """A second passes with each look."""
    seconds = iter(range(10**9))
    monkeypatch.setattr(time, "time", lambda: next(seconds))


def long_file(folder, name):
    start, part, end = FILES[name]
    (folder / name).write_text(start + part * (LONG // len(part)) + end)
    return folder / name


@pytest.mark.parametrize("name", FILES)
def test_every_format_stops_before_the_end(tmp_path, clock, name):
    with pytest.raises(td.LimitError, match=f"time_limit was reached while reading .*{name}"):
        td.read(long_file(tmp_path, name), time_limit=LOOKS)


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_every_function_stops(tmp_path, clock, call):
    with pytest.raises(td.LimitError, match="while reading"):
        call(long_file(tmp_path, "clauses.cnf"), time_limit=LOOKS)


@pytest.mark.parametrize("command", ["count", "sample", "forecast", "check"])
def test_every_command_stops(tmp_path, clock, command):
    paths = [long_file(tmp_path, "clauses.cnf"), *(["samples.csv"] if command == "check" else [])]
    result = CliRunner().invoke(main, [command, *map(str, paths), f"--time-limit={LOOKS}"])
    assert result.exit_code == 2
    assert "time_limit was reached while reading" in result.output


def test_check_stops_while_it_reads_the_samples(tmp_path, clock):
    (tmp_path / "m.cnf").write_text("p cnf 2 0")
    (tmp_path / "s.csv").write_text("x1,x2\n" + "0,1\n" * 1000 + "0,1,1\n")
    paths = [str(tmp_path / name) for name in ("m.cnf", "s.csv")]
    result = CliRunner().invoke(main, ["check", *paths, "--time-limit=500"])
    assert "time_limit was reached" in result.output


def test_unpacking_stops(tmp_path, clock):
    path = tmp_path / "m.cnf.gz"
    path.write_bytes(gzip.compress(b"c\n" * LONG)[:-8])  # an error, once its end is reached
    with pytest.raises(td.LimitError, match="while reading"):
        td.read(path, time_limit=3)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("m.cnf", "p cnf 2000000 1\n1 2 0"),
        ("m.opb", "* #variable= 2000000 #constraint= 1\n+1 x1 >= 1 ;"),
    ],
)
def test_naming_the_variables_of_a_header_stops(tmp_path, clock, name, text):
    (tmp_path / name).write_text(text)
    with pytest.raises(td.LimitError, match="while reading"):
        td.read(tmp_path / name, time_limit=100)


def test_evidence_stops(tmp_path, clock):
    (tmp_path / "m.uai").write_text("MARKOV 1 2 0")
    (tmp_path / "m.evid").write_text("0 " * LONG)
    with pytest.raises(td.LimitError, match=r"while reading .*m\.evid"):
        td.read(tmp_path / "m.uai", evidence=tmp_path / "m.evid", time_limit=50)


@pytest.mark.parametrize(
    ("name", "start", "part"),
    [("m.cnf", "p cnf 2 1\n", "1 0\n"), ("m.opb", "* #variable= 1 #constraint= 1\n", "1 x1 = 1;")],
)
def test_rows_past_the_header_are_refused_at_once(tmp_path, clock, name, start, part):
    (tmp_path / name).write_text(start + part * (LONG // len(part)))
    with pytest.raises(td.ModelError, match=r"the header promises 1 .* has more"):
        td.read(tmp_path / name, time_limit=40)


def test_a_packed_file_past_the_limit_is_refused_before_its_end(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", LONG // 4)
    path = tmp_path / "m.cnf.gz"
    path.write_bytes(gzip.compress(b"c\n" * LONG)[:-8])
    with pytest.raises(td.ModelError, match="over the limit"):
        td.read(path)


def test_a_time_limit_is_checked(tmp_path):
    with pytest.raises(td.ModelError, match="time_limit must be"):
        td.read(tmp_path / "m.lp", time_limit=-1)


@pytest.mark.parametrize("size", [3, 7, 16])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("m.cnf", "c a\np cnf 12 4\n1 -2\nc b\n12 0 +3 0\nc ind 1 12 0\n\n-11\n10 -11 0 0\n%\n0"),
        ("m.lp", "Max \\ a\n x +\t2 y\nst\n c: x + y <= 12 \\ b\nGenerals\n x y\nEnd"),
        ("m.mps", "ROWS\n L c\nCOLUMNS\n x c 1\n\n y c 22\nRHS\n R c 30\nENDATA"),
        ("m.opb", "* ind 1 22 0\n+1 x1\n\n+12 x22 >= 1 ;"),
        ("m.uai", "MARKOV 2 2 2\nc a\n1 2 0 1 4 0.125 0.25 # b\n10 200"),
    ],
)
def test_where_the_text_is_cut_changes_nothing(tmp_path, monkeypatch, size, name, text):
    (tmp_path / name).write_text(text)
    whole = td.read(tmp_path / name)
    for module in (pieces, clauses, lp_text):
        monkeypatch.setattr(module, "PIECE", size)
    cut = td.read(tmp_path / name)
    assert (fields(cut), cut.row_names) == (fields(whole), whole.row_names)


def test_the_command_prints_a_count_of_many_digits(tmp_path):
    (tmp_path / "m.cnf").write_text("p cnf 30000 1\n1 2 0")
    printed = CliRunner().invoke(main, ["count", str(tmp_path / "m.cnf")]).output.strip()
    assert int(Decimal(printed)) == 3 * 2**29998
    assert printed.isdigit()
