"""Missing cells, filled in from the most similar rows."""

import math

import numpy as np

from truedraw._arrays import Floats

_NEIGHBORS = 5
_MAX_DONORS = 1000  # rows that the neighbours are chosen from
_FIXED_POINT_SCALE = 2**18  # fixed-point units in one standard deviation
# Z-scores are clipped to this, so that squared fixed-point distances add up exactly in a float.
_MAX_ABS_Z_SCORE = 16


def fill(z_scores: Floats, training_z_scores: Floats) -> Floats:
    """`z_scores` with each NaN imputed as the mean of the five nearest training rows (k-NN).

    A row's result must not depend on the machine, or on which other rows are passed with it.
    Otherwise its label could change, and a journal would not recognise it. So the search runs in
    fixed point: the floats hold integers, and the order of a summation cannot change its result.
    """
    is_gap = np.isnan(z_scores)
    if not is_gap.any():
        return z_scores
    from sklearn.impute import KNNImputer

    stride = math.ceil(len(training_z_scores) / _MAX_DONORS)
    donors = _to_fixed_point(training_z_scores[::stride])
    # Donor i is shifted by i units, a tiny amount that breaks ties between equally near donors.
    donors += np.arange(len(donors))[:, None]
    imputer = KNNImputer(n_neighbors=_NEIGHBORS, keep_empty_features=True).fit(donors)
    imputed = imputer.transform(_to_fixed_point(z_scores))
    return np.where(is_gap, np.round(imputed) / _FIXED_POINT_SCALE, z_scores)


def _to_fixed_point(z_scores: Floats) -> Floats:
    return np.round(np.clip(z_scores, -_MAX_ABS_Z_SCORE, _MAX_ABS_Z_SCORE) * _FIXED_POINT_SCALE)
