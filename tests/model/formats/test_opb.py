import itertools
import math
import operator

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from model_points import fields, table

from truedraw import ModelError
from truedraw.model.formats.opb import read_opb

RELATIONS = {">=": operator.ge, "<=": operator.le, "=": operator.eq}
PRODUCTS = st.lists(st.sampled_from([1, 2, 3, 4, -1, -2, -3]), min_size=1, max_size=3)
SUMS = st.lists(st.tuples(st.integers(-3, 3), PRODUCTS), min_size=1, max_size=3)
ROWS = st.lists(st.tuples(SUMS, st.sampled_from(list(RELATIONS)), st.integers(-2, 2)), max_size=3)


def spell(terms):
    return " ".join(f"{a:+} " + " ".join(f"{'~' * (v < 0)}x{abs(v)}" for v in p) for a, p in terms)


def value(terms, x):
    return sum(a * all(x[abs(v) - 1] == (v > 0) for v in product) for a, product in terms)


@settings(derandomize=True, deadline=None)
@given(SUMS, st.sampled_from(["min", "max"]), ROWS)
def test_matches_the_truth_table(objective, sense, rows):
    text = f"* #variable= 4 #constraint= {len(rows)}\n{sense}: {spell(objective)} ;\n"
    model = read_opb(text + "".join(f"{spell(t)} {r} {side} ;\n" for t, r, side in rows))
    assert table(model, 4, "objective") == {
        x: value(objective, x) * (1 if sense == "min" else -1)
        for x in itertools.product([0, 1], repeat=4)
        if all(RELATIONS[r](value(terms, x), side) for terms, r, side in rows)
    }
    assert (model.over or model.names) == ("x1", "x2", "x3", "x4")


def test_spacing_is_free_and_a_product_is_made_once():
    model = read_opb("+1 x10 x2 -2 x2 >= -1 ;\n+1 x2 x10 = 0 ;")
    assert model.names[:-1] == ("x2", "x10")
    assert fields(read_opb("1*x10 x2-2 x2>=-1;1 x2\nx10=0;")) == fields(model)


@pytest.mark.parametrize(
    ("lines", "masses"),
    [
        ("* w 7 0.75", [0.25, 0.75]),
        ("* w ~x7 0.75", [0.75, 0.25]),
        ("* p weight 7 2 0\n* p weight -7 5 ;", [5, 2]),
        ("* w is for weight\n* ind is short for independent", [1, 1]),
    ],
)
def test_weights(lines, masses):
    logs = table(read_opb(f"{lines}\n+1 x2 +1 x7 >= 1 ;"), 2)
    assert [math.exp(logs[1, x]) for x in (0, 1)] == pytest.approx(masses)


@pytest.mark.parametrize("lines", ["* p show 7 2 0", "* ind 7 0\n* ind x2 0"])
def test_projection(lines):
    assert read_opb(f"{lines}\n+1 x2 x5 +1 x7 >= 1 ;").over == ("x2", "x7")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("soft: 8 ;", "WBO"),
        ("[2] +1 x1 >= 1 ;", "WBO"),
        ("+1 x1 != 1 ;", "found '!= 1'"),
        ("+1 x1 >= 1 ;\n+1 x1 >= 1", "line 2: .*truncated"),
        ("+1.5 x1 >= 1 ;", "integer coefficient"),
        ("+1 x1 + x2 >= 1 ;", "integer coefficient"),
        ("+1 x1 +2 >= 1 ;", "no variable"),
        (f"+{2**53} x1 +1 x2 >= 1 ;", "2\\^53"),
        ("min: +1 x1 ;\nmin: +1 x2 ;", "line 2: a second objective"),
        ("* #variable= 1 #constraint= 2\n+1 x1 >= 1 ;", "promises 2 constraints"),
        ("* #variable= 1 #constraint= 1\n+1 x2 >= 1 ;", "line 2: x2 is beyond"),
        ("* #variable= 2 #constraint= 1\n+1 a >= 1 ;", "promises 2 variables"),
        ("* p show 2 0\n+1 x1 >= 1 ;", "line 1: expected a variable of this file"),
        ("+1 x1 >= 0 ;\n* w 1 1", "line 2: .*opposite literal"),
        ("* p gweight 2 0\n+1 x1 >= 1 ;", "gweight"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(ModelError, match=message):
        read_opb(text)
