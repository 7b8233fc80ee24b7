"""How far to trust each model, judged by how well it predicts answers that it has not seen."""

import numpy as np

from truedraw.cluster.guess.mixture import softmax
from truedraw.model.core import Floats, Ints

PRIOR_PRECISION = 3.0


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

    bounds = [(weight / 20, 5.0) for weight in prior]
    return minimize(loss, prior, jac=True, bounds=bounds, tol=1e-4).x
