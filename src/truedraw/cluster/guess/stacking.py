"""How far to trust each model, judged by how well it predicts answers that it has not seen."""

import numpy as np

from truedraw.cluster.guess.mixture import softmax
from truedraw.model.core import Floats, Ints

PRIOR_PRECISION = 3.0
_MOST_DISTRUST = 20  # times less than its prior weight, that a model may get
_MOST_WEIGHT = 5.0
_TOLERANCE = 1e-4


def stack(scores: Floats, labels: Ints, prior: Floats) -> Floats:
    """The weights β ≥ 0 under which softmax(Σ βₑ scores[e]) best predicts the labels.

    `scores` is indexed by model, row and label. The weights have a Gaussian prior about `prior`.
    """
    from scipy.optimize import minimize

    truth = scores[:, np.arange(len(labels)), labels].sum(axis=1)

    def loss(beta: Floats) -> tuple[float, Floats]:
        chances = softmax(np.tensordot(beta, scores, 1))
        pull = PRIOR_PRECISION * (beta - prior)
        value = pull @ (beta - prior) / 2 - np.log(chances[np.arange(len(labels)), labels]).sum()
        return value, pull + (scores * chances).sum(axis=(1, 2)) - truth

    bounds = [(weight / _MOST_DISTRUST, _MOST_WEIGHT) for weight in prior]
    return minimize(loss, prior, jac=True, bounds=bounds, tol=_TOLERANCE).x
