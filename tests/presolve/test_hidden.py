"""`over`: variables that are not sampled are substituted, projected out, or left to HiGHS."""

from dataclasses import replace

import numpy as np
import pytest
from exact import FITS, log_weights, log_z, models, p_value
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog

import truedraw as td


def parity():
    """No exact projection: h takes up 3 or 5 at a time, in more than one way."""
    A = [[1, 2, 4, -3, -5, 0], [1, -1, 1, 2, -2, -3]]
    weights = [0.3, -0.2, 0.4, 0, 0, 0]
    return td.Model.from_arrays(A, [0, -1], [0, 1], 0, [4, 3, 3, 5, 4, 2], weights)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(models(), st.integers(1, 3))
def test_counts_over_some_variables(model, chosen):
    over = model.names[:chosen]
    assert td.count(model, over=over) == len(log_weights(model, over=over))


@settings(max_examples=40, derandomize=True, deadline=None)
@given(models(), st.integers(1, 2))
def test_counts_with_continuous_variables(model, chosen):
    model = replace(model, integer=np.arange(len(model.names)) < chosen)
    A = np.vstack([model.A.toarray(), -model.A.toarray()])
    b = np.r_[model.row_upper, -model.row_lower]
    rest, count = [*zip(model.lower, model.upper, strict=True)][chosen:], 0
    for step in np.ndindex(*(model.upper - model.lower + 1)[:chosen].astype(int)):
        bounds = [(x, x) for x in model.lower[:chosen] + step] + rest
        count += linprog(0 * model.lower, A[b < np.inf], b[b < np.inf], bounds=bounds).success
    assert td.count(model, over=model.names[:chosen]) == count


@pytest.mark.parametrize("method", ["auto", "compile", "gumbel", "gumbel-plain"])
def test_a_search_or_highs_decides_what_cannot_be_projected(method):
    model, over = parity(), ["x2", "x0", "x1"]
    samples = td.sample(model, 2000, over=over, method=method, seed=0)
    truth = log_weights(model, over=over)
    assert samples.names == over
    assert p_value(samples.values, truth) > FITS
    assert td.log_partition(model, over=over).value == pytest.approx(log_z(truth))


def test_compile_refuses_what_it_cannot_sum():
    weighed = td.Model.from_arrays([[1, -3, -5]], 0, 0, 0, [14, 4, 2], [0, 0.5, -0.7])
    with pytest.raises(td.LimitError, match="cannot sum out"):
        td.sample(weighed, over=["x0"], method="compile")


def test_a_free_helper_skews_a_plain_sample():
    model = td.Model.from_arrays([[-9, 1]], None, 0, upper=[1, 9])
    truth = {(0,): 0, (1,): 0}
    assert p_value(td.sample(model, 500, seed=0).values[:, :1], truth) < FITS
    assert p_value(td.sample(model, 500, seed=0, over="x0").values, truth) > FITS


@pytest.mark.parametrize("method", ["auto", "gumbel"])
def test_weight_on_a_determined_hidden_variable_counts(method):
    # x0 = 3·x1 + 5·x2 has one solution at most below 15, though no row shows it by itself.
    model = td.Model.from_arrays([[1, -3, -5]], 0, 0, 0, [14, 4, 2], [0, 0.5, -0.7])
    samples = td.sample(model, 2000, over=["x0"], method=method, seed=0)
    assert p_value(samples.values, log_weights(model, over=["x0"])) > FITS


def test_weight_on_a_free_hidden_variable_is_refused():
    model = td.Model.from_arrays([[-9, 1]], None, 0, upper=[1, 9], log_weight=[0, 1])
    with pytest.raises(td.ModelError, match=r"'x1'.*outside `over`"):
        td.sample(model, over=["x0"])


def test_amounts_between_switched_limits_are_projected_out():
    """Twelve plants, each off or between a least and a most output, meet one load."""
    most = np.arange(80, 200, 10)
    least, one = 0.3 * most, np.eye(12)
    A = np.block([[-np.diag(most), one], [np.diag(least), -one], [np.zeros(12), np.ones(12)]])
    rows = A, [None] * 24 + [400], [0] * 24 + [400]
    model = td.Model.from_arrays(*rows, 0, [1] * 12 + [None] * 12, integrality=np.arange(24) < 12)
    on = np.array(list(np.ndindex(*[2] * 12)))
    truth = np.sum((on @ most >= 400) & (3 * (on @ most) <= 4000))
    result = td.log_partition(model, over=model.names[:12], method="compile")
    assert result.value == pytest.approx(np.log(truth))


def test_weight_on_hidden_variables_that_do_not_start_at_zero():
    model = td.Model.from_arrays([[1, -3, -5]], 4, 4, [0, 2, -2], [14, 6, 0], [0, 0.5, -0.7])
    truth = log_z(log_weights(model, over=["x0"]))
    assert td.log_partition(model, over=["x0"]).value == pytest.approx(truth)
