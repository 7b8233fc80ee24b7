"""From the posterior's odds to honest chances, by how often held-out guesses met the answers.

A row whose label has log odds x against its strongest rival is right with chance σ(a·x + b), as in
Platt scaling. The pair (a, b) has a posterior on a grid. Which rows were asked about depends only
on their odds, so it biases nothing, and the random ones show how far high odds can be trusted.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_expit, logit, softmax

from truedraw.cluster.inference.model import LabelPosterior
from truedraw.model.core import Bools, Floats, Ints

# The means and deviations of ln a and b over the benchmark's tuning sets.
_LOG_SLOPE = (0.1, 0.55)
_OFFSET = (-0.5, 0.6)
_STEEPER = 1.25  # than for a held-out row, around which the other examples leave a hole
_GRID = np.linspace(-3, 3, 15)  # deviations
# Equally likely shares of rows that are of a kind with no cluster, before any row is placed.
_HIDDEN = (0, 0, 0, 0.05, 0.1, 0.2, 0.5)
_LEAST_CHANCE = 1e-4
_BINS = 100  # of rows by their odds, within which the interval takes them for equal
_TAIL = 0.01  # on each side of the interval
# The curve's form is in doubt too, since most examples are hard rows and most rows are not. So the
# odds of each end of the interval move out by this factor.
_MISFIT = 2.0


@dataclass(frozen=True)
class Misplaced:
    """The share of rows that are not of their cluster's commonest kind, with an interval."""

    value: float
    low: float
    high: float


def log_odds(chances: Floats, labels: Ints) -> Floats:
    """Of each row's label against its strongest rival. A label without one has even odds."""
    own = chances[np.arange(len(labels)), labels]
    if chances.shape[1] == 1:
        return np.zeros(len(labels))
    rival = np.where(np.arange(chances.shape[1]) == labels[:, None], 0, chances).max(axis=1)
    return np.asarray(np.log((own + _LEAST_CHANCE) / (rival + _LEAST_CHANCE)))


def calibrated(
    posterior: LabelPosterior, labels: Ints, is_certain: Bools
) -> tuple[Floats, Misplaced]:
    """Each row's chance of being right, and the share that are not. `labels` count from 0."""
    u, v, hidden = (axis.ravel() for axis in np.meshgrid(_GRID, _GRID, _HIDDEN))
    slope, offset = np.exp(_LOG_SLOPE[0] + _LOG_SLOPE[1] * u), _OFFSET[0] + _OFFSET[1] * v
    examples = posterior.examples
    is_judged = examples.is_placed & examples.has_company
    held_out = posterior.prior[examples.rows[is_judged]]
    guess = held_out.argmax(axis=1)
    sign = np.where(guess == examples.labels[is_judged], 1, -1)
    fit = log_expit(sign * (np.outer(slope, log_odds(held_out, guess)) + offset[:, None]))
    weight = softmax(fit.sum(axis=1) - (u**2 + v**2) / 2)

    odds = log_odds(posterior.joint.chances, labels)
    levels = np.linspace(odds.min(), odds.max() + _LEAST_CHANCE, _BINS)
    right = expit(np.outer(slope * _STEEPER, levels) + offset[:, None])
    right *= 1 - hidden[:, None] * examples.new_kinds**2
    confidence = np.where(is_certain, 1.0, np.interp(odds, levels, weight @ right))
    nearest = np.searchsorted((levels[1:] + levels[:-1]) / 2, odds[~is_certain])
    wrong = (1 - right) @ np.bincount(nearest, minlength=_BINS) / len(labels)
    order = np.argsort(wrong)
    low, high = np.interp([_TAIL, 1 - _TAIL], weight[order].cumsum(), wrong[order])
    low, high = expit(logit([low, high]) + np.log([1 / _MISFIT, _MISFIT]))
    # Even at known chances, the number of rows that are wrong varies, about as a Poisson count.
    low, high = (end + side * np.sqrt(end / len(labels)) for end, side in ((low, -2), (high, 2)))
    value = float(1 - confidence.mean())
    return confidence, Misplaced(
        value, float(np.clip(low, 0, value)), float(np.clip(high, value, 1))
    )
