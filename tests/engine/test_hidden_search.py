"""The search over hidden integers, and `has_point`, against enumeration."""

from dataclasses import replace

import numpy as np
import pytest
from exact import FITS, log_weights, log_z, p_value
from scipy.sparse import csr_array
from ways import searched, simplified_and_searched

import truedraw as td
from truedraw._core import kernels
from truedraw.engine.planner import Planner
from truedraw.program.extension import Extension, Joint
from truedraw.program.program import Program
from truedraw.program.target import Target

SAMPLED = 3


def generated(seed):
    """Rows with a planted point that presolve has not seen, and all their points."""
    rng = np.random.default_rng(seed)
    upper = rng.choice([1, 1, 2, 4], 7)
    A = rng.choice([0, 0, 0, 0, 1, 1, -1, 2, -3], (4, 7))
    centre = A @ rng.integers(upper + 1)
    low, high = (centre + sign * rng.choice([0, 0, 1, 2, np.inf], 4) for sign in (-1, 1))
    points = np.indices(upper + 1).reshape(7, -1).T
    holds = ((points @ A.T >= low) & (points @ A.T <= high)).all(axis=1)
    return Program(csr_array(A.astype(float)), low, high, upper.astype(float)), points[holds]


def hiding(program, c):
    """The target on the first variables, whose own program has no row."""
    none = np.zeros(0)
    visible = Program(csr_array((0, len(c))), none, none, program.upper[: len(c)])
    joint = Joint(program, [], [], [], np.zeros(0, dtype=bool))
    return Target(visible, c, Extension(joint, np.zeros(program.size - len(c))))


@pytest.mark.parametrize("way", [searched, simplified_and_searched])
def test_each_point_that_extends_is_counted_once(way):
    c = np.array([0.4, -0.3, 0.7])
    with_repeats = with_determined = 0
    for seed in range(150):
        program, points = generated(seed)
        seen = np.unique(points[:, :SAMPLED], axis=0)
        weights = np.exp(seen @ c)
        envelope = way(Planner(hiding(program, c)))
        assert envelope.exact
        assert envelope.log_mass == pytest.approx(np.log(weights.sum()), abs=1e-9)
        assert envelope.means() == pytest.approx(weights @ seen / weights.sum())
        given = (np.arange(program.size) < SAMPLED).astype(np.uint8)
        known = kernels.determined(program.compiled(), given).astype(bool)
        assert len(np.unique(points[:, known], axis=0)) == len(seen)
        with_repeats += len(points) > len(seen)
        with_determined += known.sum() > SAMPLED
    assert min(with_repeats, with_determined) > 20


def test_has_point_on_generated_boxes():
    rng = np.random.default_rng(0)
    answers = []
    for seed in range(150):
        program, points = generated(seed)
        rows = program.compiled()
        for size in range(program.size + 1):
            ends = rng.integers(program.upper[:size].astype(int) + 1, size=(2, size))
            lower, upper = np.sort(ends, axis=0)
            inside = (lower <= points[:, :size]) & (points[:, :size] <= upper)
            found, _ = kernels.has_point(rows, lower, upper, 10**7)
            assert found == inside.all(axis=1).any()
            answers.append(found)
    assert 0.2 < np.mean(answers) < 0.8


def parity(size):
    """2·Σx = size, which no bound refutes if that is odd."""
    total = np.array([float(size)])
    return Program(csr_array(np.full((1, size), 2.0)), total, total, np.ones(size))


def test_has_point_does_not_guess_when_its_work_runs_out():
    none = np.zeros(0, dtype=np.int64)
    assert kernels.has_point(parity(41).compiled(), none, none, 100)[0] is None
    assert kernels.has_point(parity(41).compiled(), none, none, 10**7)[0] is False
    assert kernels.has_point(parity(40).compiled(), none, none, 10**7)[0] is True


@pytest.mark.parametrize(
    ("lower", "upper"), [([1], [0]), ([-1], [0]), ([0], [2]), ([0], [1, 1]), ([0] * 5, [1] * 5)]
)
def test_has_point_refuses_a_box_outside_the_ranges(lower, upper):
    with pytest.raises(ValueError, match=r"range|ends"):
        kernels.has_point(parity(4).compiled(), np.array(lower), np.array(upper), 100)


def test_has_point_is_exact_among_large_values():
    zero = np.zeros(1)
    multiple = Program(csr_array([[1.0, -(2.0**24 + 1)]]), zero, zero, np.array([2.0**49, 2.0**24]))
    x = (2**24 + 1) * (2**24 - 3)
    for miss in (-1, 0, 1):
        box = np.array([x + miss])
        assert kernels.has_point(multiple.compiled(), box, box, 10**5)[0] == (miss == 0)


@pytest.mark.parametrize("method", ["auto", "compile", "gumbel"])
def test_samples_over_some_variables(method):
    """The sums of some hidden coins, which most reach in several ways."""
    A = [[1, 2, -2, -3, -3, -5, -5], [0, 1, 1, 1, 1, 0, 0]]
    model = td.Model.from_arrays(A, [0, None], [0, 3], 0, [9, 2, 1, 1, 1, 1, 1])
    model = replace(model, log_weight=[0.2, -0.5, 0, 0, 0, 0, 0])
    over = model.names[:2]
    truth = log_weights(model, over=over)
    samples = td.sample(model, 2000, over=over, method=method, seed=0)
    assert p_value(samples.values, truth) > FITS
    assert td.log_partition(model, over=over).value == pytest.approx(log_z(truth))
