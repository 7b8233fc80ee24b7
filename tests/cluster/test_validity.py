"""The tolerant rows against a direct evaluation of the indicator, on every subset of the rows."""

from collections import Counter, defaultdict
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from cluster.small import about, blobs, prior, subsets
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chisquare

import truedraw as td
from truedraw.cluster import (
    Different,
    InteractiveClustering,
    Label,
    Merge,
    Move,
    Name,
    Neighbors,
    Same,
    Split,
    Subsets,
)
from truedraw.cluster.validity import encode_over

M = 8


def is_valid(c, answers, eta):
    def side(rows):
        share = Fraction(int(c[rows].sum()), len(rows))
        return "in" if share >= 1 - eta else "out" if share <= eta else "cut"

    named = defaultdict(set)
    for answer in answers:
        sides = [side(rows) for rows in answer.rows]
        if isinstance(answer, Name | Label):
            named[answer.name].update(sides)
        elif isinstance(answer, Split | Different):
            if set(sides) == {"in"}:
                return False
        elif set(sides) not in ({"in"}, {"out"}):
            return False
    whole = all(sides in ({"in"}, {"out"}) for sides in named.values())
    return whole and list(named.values()).count({"in"}) <= 1


@st.composite
def answers(draw):
    order = draw(st.permutations(range(M)))
    first, second = draw(st.integers(2, 5)), draw(st.integers(1, 3))
    clusters = sorted(order[:first]), sorted(order[first : first + second])
    i, j, name = order[0], order[1], draw(st.sampled_from("ab"))
    kinds = [Split(0), Merge(0, 1), Name(0, name), Label(i, name), Same(i, j), Different(i, j)]
    return about(draw(st.sampled_from([*kinds, Move(order[first], 0)])), *clusters)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.lists(answers(), max_size=4),
    st.sampled_from([Fraction(0), Fraction(1, 5), Fraction(1, 4), Fraction(1, 3), Fraction(2, 5)]),
    st.sampled_from([range(M), [0, 0, 0, 1, 2, 2, 3, 4]]),
)
def test_the_program_has_one_point_for_each_valid_union_of_cells(told, eta, cell):
    cell = np.array(cell)
    count = cell.max() + 1
    family = Subsets().over(np.arange(count)[:, None], None)
    encoding = encode_over(family, cell, told, float(eta))
    model = encoding.model
    points = np.array(list(product([0, 1], repeat=len(model.names))))
    sums = points @ model.A.T
    feasible = points[((sums >= model.row_lower) & (sums <= model.row_upper)).all(axis=1)]
    expected = [tuple(c) for c in subsets(count)[:, cell] if is_valid(c, told, eta)]
    assert sorted(map(tuple, feasible[:, encoding.indicator] > 0)) == sorted(expected)


@pytest.mark.parametrize("concepts", [Subsets(), Neighbors()])
def test_a_tolerant_run_draws_from_prior_times_validity(concepts):
    X, _ = blobs(3, 3)
    run = InteractiveClustering(X, concepts, init=[0, 0, 0, 0, 1, 1, 1, 1, 2], tolerance=0.25)
    run.ask()
    run.tell([Split(0), Name(1, "a"), Label(8, "b")])
    if isinstance(concepts, Subsets):
        weights = prior(concepts, X)
    else:
        tree = concepts.over(X, np.array([0, 0, 0, 0, 1, 1, 1, 1, 2]))
        cut = subsets(9)[:, tree.edges[:, 0]] != subsets(9)[:, tree.edges[:, 1]]
        chances = np.where(cut, tree.cut / 2, 1 - tree.cut / 2).prod(axis=1)
        weights = dict(zip(map(tuple, subsets(9)), chances, strict=True))
    valid = [c for c in weights if is_valid(np.array(c), run.answers, Fraction(1, 4))]
    assert td.count(run.posterior.model) == len(valid)
    drawn = Counter(map(tuple, run.posterior.sample(20_000)))
    assert drawn.keys() <= set(valid)

    def p_value(expected):
        expected = expected * drawn.total() / expected.sum()
        bins = np.where(expected > 10, 1 + np.arange(len(valid)), 0)
        seen, due = np.bincount(bins, [drawn[c] for c in valid]), np.bincount(bins, expected)
        return chisquare(seen[due > 0], due[due > 0]).pvalue

    exact = np.array([weights[c] for c in valid], dtype=float)
    assert p_value(exact) > 1e-3 > p_value(exact * 1.3 ** np.array(valid)[:, 4])
