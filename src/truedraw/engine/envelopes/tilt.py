"""Tilting: for multipliers λ ≥ 0, exp(c·x + λ·(h − Gx)) is at least exp(c·x) wherever Gx ≤ h.

The log of the envelope's mass is convex in λ, and is minimised here. Every λ ≥ 0 gives a valid
envelope, so the optimiser's accuracy affects speed alone.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from truedraw._limits import Limits
from truedraw.engine.envelopes import geometric
from truedraw.model import Floats
from truedraw.program.inequalities import Inequalities, row_sums

_GRADIENT_TOLERANCE = 0.02  # in `row_units`; below it, there is little left to gain
_PRODUCT_ITERATIONS = 150


def product_tilt_multipliers(
    rows: Inequalities, c: Floats, upper: Floats, limits: Limits
) -> Floats:
    """The multipliers that minimise the mass of the product-form envelope on 0 ≤ x ≤ upper."""
    lower = np.zeros(len(upper))

    def log_mass(multipliers: Floats) -> tuple[float, Floats]:
        limits.check_time()
        rates = c - rows.combine(multipliers)
        value = multipliers @ rows.h + geometric.log_mass(rates, lower, upper).sum()
        return value, rows.h - rows.G @ geometric.mean(rates, lower, upper)

    return minimise(log_mass, np.zeros(len(rows)), row_units(rows, upper), _PRODUCT_ITERATIONS)


def row_units(rows: Inequalities, upper: Floats) -> Floats:
    """For each row, about the standard deviation of its slack over the box."""
    return np.sqrt(row_sums(rows.G, (rows.G.data * upper[rows.G.indices]) ** 2)) / 2


def minimise(
    function: Callable[[Floats], tuple[float, Floats]], start: Floats, unit: Floats, iterations: int
) -> Floats:
    """The λ ≥ 0 that about minimises `function`, which gives a value and its gradient.

    It runs L-BFGS-B, with each row's slack measured in its own `unit`.
    """

    def scaled(z: Floats) -> tuple[float, Floats]:
        value, gradient = function(z / unit)
        return value, gradient / unit

    _, start_gradient = scaled(start * unit)
    # If the projected gradient is already small, the optimiser need not even be imported.
    if (np.abs(np.minimum(start_gradient, start * unit)) < _GRADIENT_TOLERANCE).all():
        return start
    from scipy.optimize import Bounds, minimize

    options: Any = {"maxiter": iterations, "gtol": _GRADIENT_TOLERANCE}
    best = minimize(
        scaled, start * unit, jac=True, method="L-BFGS-B", bounds=Bounds(0, np.inf), options=options
    )
    return np.maximum(best.x, 0) / unit if np.isfinite(best.x).all() else start
