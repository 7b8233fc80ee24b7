"""Missing cells, filled in from the most similar rows."""

import numpy as np

from truedraw._arrays import Floats

_DONORS = 1000  # rows that cells are filled from
_STEPS = 2**18  # to a standard deviation
_FURTHEST = 16  # standard deviations: squares of the steps then add up exactly in a float


def fill(standard: Floats, fitted: Floats) -> Floats:
    """Each gap becomes the mean of the five nearest rows of `fitted`. Both are in standard units.

    A row must come out the same in any company and on any machine, or its label could change and
    a journal would not know it again. So the search runs on whole numbers, which are never
    rounded, and each donor is moved by its own number of steps, which breaks ties.
    """
    gaps = np.isnan(standard)
    if not gaps.any():
        return standard
    from sklearn.impute import KNNImputer

    donors = _in_steps(fitted[:: -(-len(fitted) // _DONORS)])
    donors += np.arange(len(donors))[:, None]
    filled = KNNImputer(keep_empty_features=True).fit(donors).transform(_in_steps(standard))
    return np.where(gaps, np.round(filled) / _STEPS, standard)


def _in_steps(standard: Floats) -> Floats:
    return np.round(np.clip(standard, -_FURTHEST, _FURTHEST) * _STEPS)
