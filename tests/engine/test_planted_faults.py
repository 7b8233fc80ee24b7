"""Models that tell the engine from one with a likely fault, which is planted to show that."""

import math

import numpy as np
import pytest
from exact import FITS, log_weights, p_value
from scipy.sparse import csr_array
from ways import EXACT_WAYS, searched, simplified_and_searched
from whole import Whole

import truedraw as td
from truedraw._core import kernels
from truedraw.engine import totals
from truedraw.program.program import Program


def count_by(way, model):
    whole = Whole(model)
    return round(math.exp(way(whole.planner).log_mass + whole.log_constant))


def cached_count(sizes, low, high, key):
    """A search on one row of binary variables that remembers what is left by `key`."""
    cache = {}

    def count(first, used):
        span = sum(sizes[first:])
        rise, fall = min(high - used, span), min(used + span - low, span)
        if min(rise, fall) < 0:
            return 0
        if rise == fall == span:
            return 2 ** (len(sizes) - first)
        if (name := key(first, rise, fall)) not in cache:
            cache[name] = count(first + 1, used + sizes[first]) + count(first + 1, used)
        return cache[name]

    return count(0, 0)


FAULTY_KEYS = {
    "no slack": lambda first, rise, fall: first,
    "only the upper slack": lambda first, rise, fall: (first, rise),
    "only the lower slack": lambda first, rise, fall: (first, fall),
    "32 bits of slack": lambda first, rise, fall: (first, rise % 2**32, fall % 2**32),
}


@pytest.mark.parametrize("way", [searched, simplified_and_searched])
def test_a_cache_key_without_all_its_slack(way):
    sizes = [size << 32 for size in (9, 8, 7, 6, 5, 4, 3, 3, 2, 2, 1)] + [1]
    low, high = 12 << 32, 33 << 32
    model = td.Model.from_arrays([sizes], low, high)
    points = np.indices([2] * len(sizes)).reshape(len(sizes), -1).T @ sizes
    truth = ((low <= points) & (points <= high)).sum()
    assert count_by(way, model) == truth == cached_count(sizes, low, high, lambda *whole: whole)
    for name, key in FAULTY_KEYS.items():
        assert cached_count(sizes, low, high, key) != truth, name


@pytest.mark.parametrize("way", EXACT_WAYS)
def test_coefficients_that_overflow_32_bits(way, monkeypatch):
    sizes = 2**40 * np.array([5, 4, 3, 3, 2, 1, 1]) + [3, -1, 4, -1, 5, -9, 2]
    model = td.Model.from_arrays([sizes], None, 9 * 2**40)
    truth = (np.indices([2] * 7).reshape(7, -1).T @ sizes <= 9 * 2**40).sum()
    assert count_by(way, model) == truth

    rows = kernels.Rows

    def wrapped(starts, columns, coefficients, *bounds):
        return rows(starts, columns, coefficients.astype(np.int32).astype(np.int64), *bounds)

    planner = Whole(model).planner
    monkeypatch.setattr(kernels, "Rows", wrapped)
    assert round(math.exp(way(planner).log_mass)) != truth


def test_a_count_that_overflows_64_bits(monkeypatch):
    model = td.Model.from_arrays(np.ones((1, 80)), 40, 40)
    assert td.count(model) == math.comb(80, 40)
    moduli = totals._coprime_moduli
    monkeypatch.setattr(totals, "_coprime_moduli", lambda *given: moduli(*given)[:2])
    assert td.count(model) != math.comb(80, 40)


@pytest.mark.parametrize(
    ("terms", "upper"), [([2**32], [2**32]), ([-(2**61)], [1]), ([2**59] * 32, [1] * 32)]
)
def test_a_row_that_would_overflow_is_refused_by_the_kernels(terms, upper):
    zero = np.zeros(1)
    program = Program(csr_array([terms], dtype=float), zero, zero, np.array(upper, dtype=float))
    with pytest.raises(OverflowError):
        program.compiled()


def test_a_hidden_variable_counted_twice(monkeypatch):
    """The smaller the sum of the first three, the more values the other two can take."""
    A = [[2, 3, 1, 2, -1], [1, -1, 2, -2, 3]]
    model = td.Model.from_arrays(A, [None, 1], [7, 3], upper=[2, 1, 2, 3, 3])
    over = model.names[:3]
    truth = log_weights(model, over=over)

    def answers():
        samples = td.sample(model, 4000, over=over, method="compile", seed=0)
        return td.count(model, over=over), p_value(samples.values, truth)

    count, fit = answers()
    assert count == len(truth)
    assert fit > FITS
    monkeypatch.setattr(kernels, "determined", lambda rows, known: np.ones_like(known))
    count, fit = answers()
    assert count > len(truth)
    assert fit < 1e-20
