"""k-means that pays for each known pair that it breaks (Basu, Banerjee and Mooney, 2004)."""

import numpy as np
from scipy.spatial.distance import cdist

from truedraw.model.core import Bools, Floats, Ints

_MAX_ITERATIONS = 100


def pckmeans(
    Z: Floats, centres: Floats, asked: Ints, same: Bools, different: Bools
) -> tuple[Floats, Ints]:
    """Centres and labels at a local minimum of ½ Σ ‖z − centre‖² + the number of broken pairs.

    `same` and `different` are matrices over the rows `asked`.
    """
    cost_of_sharing = different.astype(float) - same
    one_hot = np.eye(len(centres))
    labels = cdist(Z, centres, "sqeuclidean").argmin(axis=1)
    for iteration in range(_MAX_ITERATIONS):
        cost = cdist(Z, centres, "sqeuclidean") / 2
        assigned = one_hot[labels[asked]]
        before = labels
        for place, row in enumerate(asked):  # one at a time, so that the objective never rises
            assigned[place] = one_hot[(cost[row] + cost_of_sharing[place] @ assigned).argmin()]
        labels = cost.argmin(axis=1)
        labels[asked] = assigned.argmax(axis=1)
        if iteration and np.array_equal(labels, before):
            break
        sizes = np.bincount(labels, minlength=len(centres))[:, None]
        centres = np.where(sizes, one_hot[labels].T @ Z / np.maximum(sizes, 1), centres)
    return centres, labels
