import itertools
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from model_points import fields, table

from truedraw import ModelError
from truedraw.model.formats.cnf import read_cnf

LITERALS = st.sampled_from([1, 2, 3, 4, -1, -2, -3, -4])
WEIGHTS = st.sampled_from([0, 0.25, 1, 3])


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.lists(LITERALS, max_size=4), max_size=4),
    st.dictionaries(st.integers(1, 4), st.tuples(WEIGHTS, WEIGHTS)),
)
def test_matches_the_truth_table(clauses, weights):
    text = f"p cnf 4 {len(clauses)}\n" + " ".join(" ".join(map(str, [*c, 0])) for c in clauses)
    for v, (false, true) in weights.items():
        text += f"\nc p weight {v} {true} 0\nc p weight -{v} {false} 0"
    truth = {}
    for x in itertools.product([0, 1], repeat=4):
        mass = math.prod(pair[x[v - 1]] for v, pair in weights.items())
        if mass and all(any(x[abs(v) - 1] == (v > 0) for v in c) for c in clauses):
            truth[x] = math.log(mass)
    assert table(read_cnf(text), 4) == pytest.approx(truth)


@pytest.mark.parametrize(
    ("lines", "masses"),
    [
        ("w 1 0.75", [0.25, 0.75]),
        ("w 1 -1", [1, 1]),
        ("w 1 2 0\nw -1 5 0", [5, 2]),
        ("c p weight -1 1/3 0", [1 / 3, 2 / 3]),
        ("c weights follow\nc ind is short for independent\n%\n0", [1, 1]),
    ],
)
def test_weight_dialects(lines, masses):
    logs = table(read_cnf(f"p cnf 1 0\n{lines}"), 1)
    assert [math.exp(logs[x,]) for x in (0, 1)] == pytest.approx(masses)


def test_projection():
    assert read_cnf("c ind 3 0\np cnf 4 0\nc p show 1 3 0").over == ("x1", "x3")
    assert read_cnf("p cnf 4 0").over is None
    assert read_cnf("p cnf 4 0\nc p show 0").over == ()
    assert read_cnf("p cnf 4 0 1\nc p show 2 0").over == ("x2",)
    assert read_cnf("p pcnf 4 0 2\nvp 2 4 0").over == ("x2", "x4")


@pytest.mark.parametrize(
    "text",
    [
        "p cnf 3 2\nc circuit\np cnf 3 2\n1 -2 0\n3 0",
        "P  CNF 3 2\n\t+1 -2\nc between\n0 3\u00a00\n",
        "p cnf 3 2\n1 1 -2 -2 0 0000000003 0\n%\n0\n",
    ],
)
def test_other_spellings_give_the_same_model(text):
    assert fields(read_cnf(text)) == fields(read_cnf("p cnf 3 2\n1 -2 0\n3 0"))


def test_a_row_is_named_after_the_line_that_ends_it():
    assert read_cnf("c\np cnf 2 3\n1 0 2\n\nc\n0\n0").row_names == ("line 3", "line 6", "line 7")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("p cnf 2 2\n1 2 0", "line 2: the header promises 2 clauses"),
        ("p cnf 2 1\n1 2", "line 2: .*truncated"),
        ("p cnf 2 1\n1 3 0", "line 2: expected a literal from -2 to 2"),
        ("p cnf 2 1\n1-2 0", "line 2: expected a literal, found '1-2'"),
        ("p cnf 2 1\n1 0\np cnf 3 1", "line 3: this header differs from the one on line 1"),
        ("1 0\np cnf 2 1", "line 1: expected the header"),
        ("1 2 0", "line 1: expected the header"),
        ("p wcnf 2 1 9", "'wcnf' is not supported"),
        ("p cnf 2 1\nx1 2 0", "XOR"),
        ("p cnf 2 0\na 1 0", "quantifiers"),
        ("p cnf 2 0\nc ind 3 0", "line 2: expected a variable"),
        ("p cnf 2 0\nc ind 1", "does not end in 0"),
        ("p cnf 2 0\nc p weight 1 2 0", "line 2: .*opposite literal"),
        ("p cnf 2 0\nc p weight 1 -0.5 0", "negative"),
        ("p cnf 2 0\nw 1 1e-400", "1e-308"),
        ("p cnf 2 0\nw 1 0.2\nw 1 0.3", "line 3: .*two different weights"),
        ("p cnf 1 0\nc weights 1 1", "'c weights'"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(ModelError, match=message):
        read_cnf(text)
