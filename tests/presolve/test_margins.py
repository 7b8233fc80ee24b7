"""Tables of counts: their margins are solved for the last cells."""

import numpy as np
import pytest
from exact import FITS, p_value
from hypothesis import given, settings
from hypothesis import strategies as st

import truedraw as td
from truedraw._limits import Limits
from truedraw.presolve.pipeline import Presolved


def margins(seen, weight=None, shift=0):
    cells = np.arange(seen.size).reshape(seen.shape)
    lines = [np.moveaxis(cells, k, -1).reshape(-1, seen.shape[k]) for k in range(seen.ndim)]
    A = np.array([np.isin(cells.ravel(), line) for some in lines for line in some], dtype=float)
    sums = A @ seen.ravel()
    sums[0] += shift
    return td.Model.from_arrays(A, sums, sums, 0, seen.sum(), weight)


def tables(model):
    """Cell by cell, keeping the partial tables that exceed no sum."""
    A, sums = model.A.toarray(), model.row_upper
    found = np.zeros((1, 0), dtype=int)
    for j in range(A.shape[1]):
        values = np.arange(sums[A[:, j] > 0].min() + 1, dtype=int)
        found = np.column_stack([found.repeat(len(values), 0), np.tile(values, len(found))])
        missing = sums - found @ A[:, : j + 1].T
        is_open = A[:, j + 1 :].any(axis=1)
        found = found[np.where(is_open, missing >= 0, missing == 0).all(axis=1)]
    return found


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    st.sampled_from([(2, 3), (3, 3), (2, 2, 2), (2, 3, 2)]), st.integers(0, 10**6), st.booleans()
)
def test_counts_match_enumeration(shape, seed, is_off):
    model = margins(np.random.default_rng(seed).poisson(2, shape), shift=is_off)
    assert td.count(model) == len(tables(model))


@pytest.mark.parametrize("shape", [(3, 3), (2, 3, 3)])
def test_weighted_tables_match_enumeration(shape):
    rng = np.random.default_rng(1)
    model = margins(rng.integers(1, 3, shape), rng.normal(0, 0.3, shape).ravel())
    truth = {tuple(table): table @ model.log_weight for table in tables(model)}
    assert p_value(td.sample(model, 20_000, seed=0).values, truth) > FITS


def test_only_the_free_cells_are_left():
    model = margins(np.random.default_rng(0).poisson(5, (4, 4, 4)))
    program = Presolved(model, None, model.log_weight, Limits()).whole(model.log_weight).program
    assert program.size == 27
    assert (program.row_lower < program.row_upper).all()
