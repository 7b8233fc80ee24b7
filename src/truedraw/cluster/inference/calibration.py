"""From the posterior's odds to calibrated chances, by how often held-out guesses met the answers.

A row whose label has log odds x against its strongest rival is right with chance σ(a·x + b), as in
Platt scaling. The pair (a, b) has a posterior on a grid. Which rows were asked about depends only
on their odds, so it biases nothing, and the random ones show how far high odds can be trusted.

A *held-out guess* is the learners' label for a row that the person has placed, predicted without
that row.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, log_expit, logit, softmax

from truedraw.cluster.inference.model import LabelPosterior
from truedraw.model.core import Bools, Floats, Ints

# The means and deviations of ln a and b over the benchmark's tuning sets.
_LOG_SLOPE_PRIOR = (0.1, 0.55)
_OFFSET_PRIOR = (-0.5, 0.6)
_SLOPE_FACTOR = 1.25  # steeper than for a held-out row, around which the examples leave a hole
_GRID = np.linspace(-3, 3, 15)  # for ln a and b, in deviations from their means
# Equally likely shares of rows that are of a kind with no cluster, before any row is placed.
_UNSEEN_SHARES = (0, 0, 0, 0.05, 0.1, 0.2, 0.5)
_MIN_CHANCE = 1e-4
_BINS = 100  # of rows by their odds, within which the interval takes them for equal
_TAIL = 0.01  # on each side of the interval
# The curve's form is in doubt too, since most examples are hard rows and most rows are not. So the
# odds of each end of the interval move out by this factor.
_WIDENING = 2.0


@dataclass(frozen=True)
class Misplaced:
    """The share of rows that are not of their cluster's commonest kind, with an interval."""

    value: float
    low: float
    high: float


def log_odds(chances: Floats, labels: Ints) -> Floats:
    """The log odds of each row's label against its strongest rival, or 0 with only one label."""
    own = chances[np.arange(len(labels)), labels]
    if chances.shape[1] == 1:
        return np.zeros(len(labels))
    rival = np.where(np.arange(chances.shape[1]) == labels[:, None], 0, chances).max(axis=1)
    return np.asarray(np.log((own + _MIN_CHANCE) / (rival + _MIN_CHANCE)))


def calibrated(
    posterior: LabelPosterior, labels: Ints, is_certain: Bools
) -> tuple[Floats, Misplaced]:
    """Each row's chance of being right, and the share that are not. `labels` count from 0."""
    # Weigh each grid point by its normal prior, and by how well it explains which held-out guesses
    # were right.
    slope_z, offset_z, unseen_share = (
        axis.ravel() for axis in np.meshgrid(_GRID, _GRID, _UNSEEN_SHARES)
    )
    slope = np.exp(_LOG_SLOPE_PRIOR[0] + _LOG_SLOPE_PRIOR[1] * slope_z)
    offset = _OFFSET_PRIOR[0] + _OFFSET_PRIOR[1] * offset_z
    examples = posterior.examples
    # An example that is alone in its cluster cannot be predicted from the others.
    is_judged = examples.is_placed & examples.has_company
    held_out = posterior.prior[examples.rows[is_judged]]
    guess = held_out.argmax(axis=1)
    # 1 − σ(x) = σ(−x), so a wrong guess flips the sign of its logit.
    sign = np.where(guess == examples.labels[is_judged], 1, -1)
    guess_logits = np.outer(slope, log_odds(held_out, guess)) + offset[:, None]
    log_likelihood = log_expit(sign * guess_logits)
    weight = softmax(log_likelihood.sum(axis=1) - (slope_z**2 + offset_z**2) / 2)

    # right[g, l] is the chance, at grid point g, that a row at log_odds_levels[l] is right.
    row_log_odds = log_odds(posterior.joint.chances, labels)
    log_odds_levels = np.linspace(row_log_odds.min(), row_log_odds.max() + _MIN_CHANCE, _BINS)
    right = expit(np.outer(slope * _SLOPE_FACTOR, log_odds_levels) + offset[:, None])
    right *= 1 - unseen_share[:, None] * examples.new_kinds**2
    confidence = np.where(is_certain, 1.0, np.interp(row_log_odds, log_odds_levels, weight @ right))
    # The interval: weighted quantiles, over the grid, of the expected share of wrong rows.
    nearest = np.searchsorted(
        (log_odds_levels[1:] + log_odds_levels[:-1]) / 2, row_log_odds[~is_certain]
    )
    wrong = (1 - right) @ np.bincount(nearest, minlength=_BINS) / len(labels)
    order = np.argsort(wrong)
    low, high = np.interp([_TAIL, 1 - _TAIL], weight[order].cumsum(), wrong[order])
    low, high = expit(logit([low, high]) + np.log([1 / _WIDENING, _WIDENING]))
    # Even at known chances, the number of rows that are wrong varies, about as a Poisson count.
    low = low - 2 * np.sqrt(low / len(labels))
    high = high + 2 * np.sqrt(high / len(labels))
    value = float(1 - confidence.mean())
    return confidence, Misplaced(
        value, float(np.clip(low, 0, value)), float(np.clip(high, value, 1))
    )
