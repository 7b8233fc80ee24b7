import bz2
import csv
import gzip
import lzma
import math
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from model_points import fields, points

import truedraw as td
from truedraw import ModelError
from truedraw.model import files, read

MPS = """NAME t
OBJSENSE
    MAX
ROWS
 N obj
 L c1
 G c2
COLUMNS
    M1 'MARKER' 'INTORG'
    x obj 1 c1 2
    x c2 1
    y obj 2 c1 3
    M2 'MARKER' 'INTEND'
RHS
    RHS c1 7 c2 1
    RHS obj -3
RANGES
    R c1 4
BOUNDS
 UP B x 4
 BV B y
ENDATA
"""
LP = """Maximize
 obj: x + 2 y + 3
Subject To
 c1: 2 x + 3 y <= 7
 c2: x >= 1
 c3: 2 x + 3 y >= 3
Bounds
 x <= 4
Generals
 x
Binaries
 y
End
"""
CLEAN = {
    "mps": (MPS, "*"),
    "lp": (LP, "\\"),
    "opb": ("* #variable= 3 #constraint= 1\nmin: +1 x1 ;\n+2 x1 ~x2 -1 x3 >= 0 ;\n", "*"),
    "cnf": ("p cnf 3 2\nc ind 1 2 0\nw 1 0.25\n1 -2 0\n2 3 0\n", "c"),
    "uai": ("MARKOV\n2\n2 3\n1\n2 0 1\n6\n0.5 0 1\n2 3 4e-1\n", "#"),
}
MODELS = Path(__file__).parents[3] / "shared" / "data" / "models"


def write(path, text):
    path.write_bytes(text.encode())
    return path


@pytest.mark.parametrize("extension", ["mps", "lp"])
def test_mps_and_lp(tmp_path, extension, capfd):
    model = read(write(tmp_path / f"m.{extension}", CLEAN[extension][0]))
    assert model.names == ("x", "y")
    assert points(model).tolist() == [[1, 1], [2, 0], [2, 1], [3, 0]]
    assert (model.objective.tolist(), model.objective_constant) == ([-1, -2], -3)
    assert model.maximise
    assert capfd.readouterr() == ("", "")


def test_a_comment_after_a_right_hand_side_leaves_the_count(tmp_path):
    text = (
        "NAME t\nROWS\n N cost\n L cap\nCOLUMNS\n M 'MARKER' 'INTORG'\n x cost 1 cap 1\n"
        " M 'MARKER' 'INTEND'\nRHS\n RHS cap 9 * spare\nBOUNDS\n UP BND x 2\nENDATA\n"
    )
    assert td.count(write(tmp_path / "m.mps", text)) == 3


@pytest.mark.parametrize("extension", CLEAN)
def test_files_as_people_save_them(tmp_path, extension):
    text, comment = CLEAN[extension]
    clean = fields(read(write(tmp_path / f"clean.{extension}", text)))
    for variant in (
        text.replace("\n", "\r\n"),
        text.replace("\n", "\r"),
        "\ufeff" + text,
        "\n" + text.replace("\n", "  \n\n"),
        text.replace("\n", f"\n{comment} café\n"),
        text.replace(" ", "\t"),
        text.rstrip(),
    ):
        assert fields(read(write(tmp_path / f"M.{extension.upper()}", variant))) == clean
    for suffix, library in {"GZ": gzip, "bz2": bz2, "xz": lzma}.items():
        packed = tmp_path / f"m.{extension}.{suffix}"
        packed.write_bytes(library.compress(text.encode()))
        assert fields(read(packed)) == clean


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("m.mps", b" \n", "empty"),
        ("m.txt", b"x", "'.txt' is not a supported format"),
        ("m.mps", MPS.encode("utf-16"), "not UTF-8"),
        ("m.mps.gz", gzip.compress(MPS.encode())[:50], "truncated"),
        ("m.mps.gz", MPS.encode(), "gzip"),
        ("m.mps.bz2", MPS.encode(), "bz2 data"),
        ("m.mps.xz", lzma.compress(MPS.encode())[:50], "truncated"),
        ("m.mps", b"ENDATA", "no variables"),
    ],
    ids=range(8),
)
def test_unreadable_files(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ModelError, match=f"{name}: .*{message}"):
        read(tmp_path / name)


def test_missing_folder_and_oversized(tmp_path, monkeypatch):
    with pytest.raises(ModelError, match="not found"):
        read(tmp_path / "m.mps")
    (tmp_path / "folder.lp").mkdir()
    with pytest.raises(ModelError, match="cannot be read"):
        read(tmp_path / "folder.lp")
    monkeypatch.setattr(files, "MAX_BYTES", 50)
    with pytest.raises(ModelError, match="over the limit"):
        read(write(tmp_path / "m.lp", LP))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_another_encoding_is_refused_until_it_is_named(tmp_path, encoding):
    path = tmp_path / "m.lp"
    text = LP.replace(" x", " café")
    path.write_bytes(text.encode(encoding))
    line = 1 if encoding == "utf-16" else 2
    with pytest.raises(ModelError, match=rf"line {line}: .*not UTF-8.*encoding= \(--encoding"):
        read(path)
    assert fields(read(path, encoding=encoding)) == fields(read(write(path, text)))


def test_advice_names_the_function_that_takes_the_keyword(tmp_path):
    (tmp_path / "m.lp").write_bytes("café".encode("cp1252"))
    with pytest.raises(ModelError, match=r"td\.read's encoding="):
        td.count(tmp_path / "m.lp")
    with pytest.raises(ModelError, match=r"td\.read's evidence="):
        td.count(write(tmp_path / "m.uai.evid", "0"))


def test_what_is_no_path_is_refused(tmp_path):
    path = write(tmp_path / "m.uai", CLEAN["uai"][0])
    with path.open() as stream, pytest.raises(ModelError, match="path of a file, not TextIO"):
        read(stream)
    with pytest.raises(ModelError, match="evidence must be the path of a file, not dict"):
        read(path, evidence={0: 1})


@pytest.mark.parametrize("encoding", ["cp-none", "hex"])
def test_an_unknown_encoding(tmp_path, encoding):
    with pytest.raises(ModelError, match="not a text encoding"):
        read(write(tmp_path / "m.lp", LP), encoding=encoding)


@pytest.mark.parametrize(
    ("text", "count", "total"),
    [
        ("0", 5, 6.9),
        ("1\n0\n", 5, 6.9),
        ("1 1 2", 2, 1.4),
        ("1\n1 2\n", 2, 1.4),
        ("1\n1 1 2\n", 2, 1.4),
        ("2\n 0 1\n 1 0 # seen\n", 1, 2),
    ],
)
def test_evidence(tmp_path, text, count, total):
    network = write(tmp_path / "m.uai", CLEAN["uai"][0])
    model = read(network, evidence=write(tmp_path / "m.uai.evid", text))
    assert td.count(model) == count
    assert td.log_partition(model).value == pytest.approx(math.log(total))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 2 0", "line 1: expected a variable from 0 to 1"),
        ("1\n0 2", "line 2: expected a value of variable 0 from 0 to 1"),
        ("2 0 1", "line 1: .*truncated"),
        ("2 0 1 0 0", "line 1: variable 0 has two different values"),
        ("2\n0\n1 1 1", "line 1: several cases"),
    ],
)
def test_bad_evidence(tmp_path, text, message):
    network = write(tmp_path / "m.uai", CLEAN["uai"][0])
    with pytest.raises(ModelError, match=f"evid: {message}"):
        read(network, evidence=write(tmp_path / "m.evid", text))


def test_evidence_in_the_wrong_place(tmp_path):
    evidence = write(tmp_path / "m.uai.evid", "0")
    with pytest.raises(ModelError, match="this is evidence"):
        read(evidence)
    with pytest.raises(ModelError, match="UAI file only"):
        read(write(tmp_path / "m.lp", LP), evidence=evidence)


@pytest.mark.parametrize("extension", ["mps", "lp"])
def test_every_truncation_is_noticed(tmp_path, extension):
    text = CLEAN[extension][0].rstrip()
    for end in range(len(text.split()[0]), len(text)):
        with pytest.raises(ModelError, match="truncated"):
            read(write(tmp_path / f"m.{extension}", text[:end]))


PIECES = st.sampled_from(
    [*"0123-~;x \n=.e/*#c\0²é", "", "9" * 5000, "1e999", "nan", "min:", "w ", "p cnf ", " 0 "]
)


@pytest.mark.parametrize("extension", CLEAN)
@settings(derandomize=True, deadline=None, max_examples=60)
@given(edits=st.lists(st.tuples(st.integers(0, 70), st.integers(0, 70), PIECES), max_size=3))
def test_mangled_files_give_a_model_or_a_line_number(tmp_path_factory, extension, edits):
    text = CLEAN[extension][0]
    for start, length, piece in edits:
        text = text[:start] + piece + text[start + (length if length > 50 else length % 3) :]
    try:
        outcome = repr(read(write(tmp_path_factory.getbasetemp() / f"m.{extension}", text)))
    except ModelError as error:
        outcome = str(error)
    assert re.search(r"^<Model|line \d+: ", outcome)


@pytest.mark.parametrize(
    ("extension", "text"),
    [
        ("cnf", "p cnf 99999999999 1\n1 0\n"),
        ("cnf", "p cnf 1 99999999999\n1 0\n"),
        ("opb", "* #variable= 99999999999 #constraint= 1\n+1 x1 >= 1;\n"),
        ("uai", "MARKOV 99999999999 2"),
        ("uai", "MARKOV 3 99999 99999 99999 1 3 0 1 2"),
    ],
)
def test_absurd_headers(tmp_path, extension, text):
    with pytest.raises(ModelError, match=r"line 1: .*,000,000"):
        read(write(tmp_path / f"m.{extension}", text))


@pytest.mark.skipif(not MODELS.is_dir(), reason="needs the public model files")
def test_public_files():
    for entry in csv.DictReader((MODELS / "index.csv").read_text().splitlines()):
        model = read(MODELS / entry["file"])
        own = [name for name in model.names if "#" not in name and ">" not in name]
        assert len(own) == int(entry["variables"])
        if entry["solution_count"] and len(own) <= 20:
            assert len(points(model)) == int(entry["solution_count"])
