import math

import pytest
from model_points import fields, points

from truedraw import ModelError
from truedraw.model.formats.mps import read_mps

INF = math.inf
MPS = """NAME t
ROWS
 N obj
 L cap
COLUMNS
 M 'MARKER' 'INTORG'
 x obj 1 cap 2
 y cap 3
 M 'MARKER' 'INTEND'
RHS
 R cap 4
ENDATA
"""


def ending(sections, text=MPS):
    return text.replace("ENDATA", f"{sections}\nENDATA")


@pytest.mark.parametrize(
    ("bounds", "low", "high"),
    [
        ("", 0, 1),
        ("LO B x 0", 0, INF),
        ("PL B x", 0, INF),
        ("UP B x -1", -INF, -1),
        ("UP B x 0", 0, 0),
        ("LO B x 0\n UP B x -1", 0, -1),
        ("UP B x 5\n LO B x 2", 2, 5),
        ("UP B x 5\n MI B x", -INF, 5),
        ("MI B x\n UP B x 3", -INF, 3),
        ("LO B x -2\n PL B x", -2, INF),
        ("FR B x\n MI B x", -INF, INF),
        ("FX B x 3\n UP B x 3", 3, 3),
        ("UP B x 0\n BV B x", 0, 0),
        ("LI B x -1e30\n UI B x 10E20", -INF, INF),
        ("FX B x 1\n BV B x", 1, 1),
        ("BV B x 1.0\n UP B x 1", 0, 1),
        ("up x 1.5D1", 0, 15),
        ("BV x 1", 0, 1),
        ("FR x", -INF, INF),
    ],
)
def test_bounds(bounds, low, high):
    model = read_mps(ending(f"BOUNDS\n {bounds}"))
    assert (model.lower[0], model.upper[0]) == (low, high)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        *(("BV B x", other) for other in ("FX B x 1", "FX B x 0", "UP B x 5", "UP B x 0")),
        *(("BV B x", other) for other in ("LO B x 1", "LO B x 0", "FR B x", "MI B x", "PL B x")),
        *((other, "BV B x") for other in ("LO B x 1", "UP B x 5", "FX B x 3", "FR B x", "PL B x")),
        ("FR B x", "LO B x -2"),
        ("MI B x", "FX B x 1"),
        ("PL B x", "UI B x 4"),
        ("LO B x 1", "FX B x 1"),
        ("UP B x 1", "LO B x -1"),
        ("UP B x -1", "LO B x 0"),
    ],
)
def test_bounds_that_solvers_combine_in_different_ways_are_refused(first, second):
    with pytest.raises(ModelError, match=r"line 14: .*'x'"):
        read_mps(ending(f"BOUNDS\n {first}\n {second}"))


def test_a_repeated_side_cannot_make_a_column_an_integer():
    continuous = MPS.replace("'INTORG'", "'INTEND'")
    with pytest.raises(ModelError, match=r"line 14: .*different ways"):
        read_mps(ending("BOUNDS\n UP B x 5\n UI B x 5", continuous))


COMMENTED = ending("RANGES\n W cap 2\nBOUNDS\n UP B x 2\n BV B y\n MI B x")


@pytest.mark.parametrize("comment", ["* spare", "* 2", "*cap 3", "# a few words", "// spare"])
@pytest.mark.parametrize("entry", ["y cap 3", "R cap 4", "W cap 2", "UP B x 2", "BV B y"])
def test_a_comment_may_follow_an_entry(entry, comment):
    text = COMMENTED.replace(entry, f"{entry} {comment}")
    assert fields(read_mps(text)) == fields(read_mps(COMMENTED))


def test_a_comment_may_follow_any_bound_in_fixed_columns():
    text = COMMENTED.replace("MI B x", "MI B         x * owed")
    assert fields(read_mps(text)) == fields(read_mps(COMMENTED))


@pytest.mark.parametrize(
    ("line", "comment"),
    [*((line, "* spare") for line in (4, 5, 6, 7, 10, 12, 14, 17)), (11, "*spare"), (11, "*")],
)
def test_a_comment_that_changes_some_solvers_model_is_refused(line, comment):
    lines = COMMENTED.split("\n")
    lines[line - 1] += f" {comment}"
    with pytest.raises(ModelError, match=f"line {line}: .*comment"):
        read_mps("\n".join(lines))


@pytest.mark.parametrize(
    ("kind", "width", "low", "high"),
    [
        ("L", 0.1, 0.2, 0.3),
        ("L", -0.1, 0.2, 0.3),
        ("G", -0.6, 0.3, 0.9),
        ("E", 0.6, 0.3, 0.9),
        ("E", -0.1, 0.2, 0.3),
        ("L", 0, 0.3, 0.3),
        ("G", 1e30, 0.3, INF),
    ],
)
def test_ranges_are_added_as_decimals(kind, width, low, high):
    text = MPS.replace("L cap", f"{kind} cap").replace("cap 4", "cap 0.3")
    model = read_mps(ending(f"RANGES\n R cap {width}", text))
    assert (model.row_lower[0], model.row_upper[0]) == (low, high)


@pytest.mark.parametrize(
    ("lines", "objective", "constant"),
    [
        ("", [1, 0], -2),
        ("OBJSENSE MAXIMIZE", [-1, 0], 2),
        ("OBJSENSE\nMAX", [-1, 0], 2),
        ("OBJSENSE\n    min", [1, 0], -2),
        ("OBJNAME RHS", [0, 7], 0),
        ("OBJSENSE\n  MAX\nOBJNAME\n  RHS", [0, -7], 0),
    ],
)
def test_objective(lines, objective, constant):
    text = MPS.replace("ROWS\n N obj", f"{lines}\nROWS\n N obj\n N RHS")
    model = read_mps(text.replace("cap 3", "cap 3 RHS 7").replace("cap 4", "cap 4 obj 2"))
    assert (model.objective.tolist(), model.objective_constant) == (objective, constant)
    assert model.maximise == ("MAX" in lines)
    assert model.row_names == ("cap",)


@pytest.mark.parametrize("indent", [" ", ""])
@pytest.mark.parametrize(
    "name", ["name", "RHS", "BOUNDS", "ENDATA", "OBJSENSE", "$y", "#y", "y[1,2]"]
)
def test_a_columns_name_changes_nothing(name, indent):
    text = ending("BOUNDS\n UP B y 2")
    renamed = text.replace("\n y ", f"\n{indent}{name} ").replace(" y ", f" {name} ")
    assert fields(read_mps(renamed)) == fields(read_mps(text)) | {"names": ["x", name]}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("cap 3", "cap 3   $ a comment"),
        ("L cap", "L cap $comment"),
        ("RHS", "RHS $ sides\n $ a whole line"),
        ("R cap 4", "cap 4"),
        (" L cap", "LAZYCONS 2\n L cap"),
        ("COLUMNS", "USERCUTS\n G cut\nCOLUMNS"),
        ("cap", "$cap"),
        ("ENDATA", "ENDATA $ done"),
        ("ENDATA", "ENDATA\nIMPORTANCES\n x 2"),
        ("NAME t\n", ""),
        ("\n", "\n  "),
    ],
)
def test_other_spellings_give_the_same_model(old, new):
    assert fields(read_mps(MPS.replace(old, new))) == fields(read_mps(MPS))


def test_fixed_format_may_have_spaces_in_names_or_leave_them_blank():
    model = read_mps(
        "NAME          two words\nROWS\n N  obj\n L  my cap\nCOLUMNS\n"
        "    M         'MARKER'                 'INTORG'\n"
        "    x 1       obj                  1   $ the cost\n"
        "              my cap               2\n"
        "    y         my cap               3\n"
        "RHS\n              my cap               4\nBOUNDS\n BV B         x 1\nENDATA"
    )
    assert fields(model) == fields(read_mps(MPS)) | {"names": ["x 1", "y"]}


@pytest.mark.parametrize(
    ("line", "found"),
    [
        ("IF cap x 1", [[0, 0], [0, 1], [0, 2], [1, 0]]),
        ("IF cap x 0", [[0, 0], [0, 1], [1, 0], [1, 1], [1, 2]]),
        ("OI cap x 1", [[0, 2], [1, 0], [1, 1], [1, 2]]),
        ("FF cap x 1", [[0, 2], [1, 0]]),
    ],
)
def test_indicators(line, found):
    assert points(read_mps(ending(f"BOUNDS\n UP B y 2\nINDICATORS\n {line}"))).tolist() == found


def test_an_indicators_column_may_start_like_a_comment():
    text = ending("BOUNDS\n UP B y 2\nINDICATORS\n IF cap x 1")
    renamed = read_mps(text.replace(" x ", " #x "))
    assert fields(renamed) == fields(read_mps(text)) | {"names": ["#x", "y"]}


def test_pulp_lists_an_unused_binary_in_bounds_alone():
    assert read_mps("*SENSE:Minimize\n" + ending("BOUNDS\n BV B z")).names == ("x", "y", "z")


def test_or_tools_lists_any_unused_variable_in_bounds_alone():
    text = ending("BOUNDS\n BV B z\n LI B w 1\n UI B w 3")
    model = read_mps("* Generated by MPModelProtoExporter\n" + text)
    assert model.names == ("x", "y", "z", "w")
    assert (model.lower.tolist(), model.upper.tolist()) == ([0, 0, 0, 1], [1, 1, 1, 3])
    assert model.integer.all()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("cap 3", "cap 3\n x cap 5", "line 9: duplicate names"),
        ("cap 3", "cap 3\n \x1b[32my cap 5", "line 9: .* looks like 'y' on line 8"),
        ("L cap", "L cap\n G cap", "line 5: duplicate names"),
        ("cap 3", "cap 3 cap 1", "line 8: 'y' has two coefficients"),
        ("cap 3", "cup 3", "line 8: the row 'cup' is not in ROWS"),
        ("cap 3", "cap nan", "line 8: expected a number, found 'nan'"),
        ("cap 3", "cap 1,5", "line 8: expected a number"),
        ("cap 3", "cap 3 obj", "line 8: expected a column, a row and a number"),
        ("cap 4", "cap 4 cap 5", "line 11: RHS has two different values"),
        ("cap 4", "cap 4\n S obj 5", "line 12: RHS has a second set"),
        ("N obj", "N obj 2 1 0 0", "line 3: several objectives"),
        ("ROWS", "OBJNAME cap\nROWS", "line 2: expected the name of an N row"),
        ("ROWS", "OBJSENSE\n UP\nROWS", "line 3: expected MAX or MIN"),
        ("'INTORG'", "'SOSORG'", "line 6: the marker 'SOSORG'"),
        ("ENDATA", "BOUNDS\n BV B z\nENDATA", "line 13: the column 'z' is not in COLUMNS"),
        ("ENDATA", "BOUNDS\n UP B x 1\n UP B x 2\nENDATA", "line 14: .*two different bounds"),
        ("ENDATA", "BOUNDS\n SC B x 4\nENDATA", "line 13: semi-continuous"),
        ("ENDATA", "SOS\n S1 SOS s 1\n x 1\nENDATA", "line 12: SOS"),
        ("ENDATA", "QCMATRIX cap\n x x 1\nENDATA", "line 12: quadratic"),
        ("ENDATA", "GENCONS\n ABS g\n x\n y\nENDATA", "line 12: general constraints"),
        ("ENDATA", "ENDATA\nQUADOBJ\n x x 1\nENDATA", "line 13: quadratic"),
        ("ENDATA", "CUTS\nENDATA", "line 12: .*found 'CUTS'"),
    ],
)
def test_refusals(old, new, message):
    with pytest.raises(ModelError, match=message):
        read_mps(MPS.replace(old, new))
