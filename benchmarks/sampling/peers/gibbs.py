"""Single-site Gibbs sampling, one chain a sample. Equality rows leave it stuck at its start."""

import numpy as np

from benchmarks.sampling.peers import random_objective

SWEEPS = 100


def sample(model, n, seed):
    if (model.upper - model.lower > 1).any():
        raise NotImplementedError("needs binaries")
    rng = np.random.default_rng(seed)
    x = next(random_objective.sample(model, 1, seed)).T.repeat(n, axis=1)
    activity = model.A @ x
    sites = []
    for j, column in enumerate(model.A.T.tocsr()):
        rows = column.indices
        bounds = model.row_lower[rows, None] - 1e-9, model.row_upper[rows, None] + 1e-9
        if model.lower[j] < model.upper[j]:
            sites.append((j, rows, column.data[:, None], *bounds))
    for j, rows, column, lower, upper in sites * SWEEPS:
        flip = np.where(x[j] == model.lower[j], 1, -1)
        moved = activity[rows] + column * flip
        feasible = ((lower <= moved) & (moved <= upper)).all(axis=0)
        flip *= feasible & (rng.logistic(size=n) < flip * model.log_weight[j])
        activity[rows] += column * flip
        x[j] += flip
    yield x.T
