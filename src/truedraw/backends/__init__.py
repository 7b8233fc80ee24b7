"""LP and MIP solvers, and the checks that make their floating-point answers safe to use.

This file picks the solver behind a `Relaxation`, which gives safe upper bounds on an LP's maximum.
A *backend* is "highs", the name of a PuLP solver, or such a solver itself. `pulp_lp` is imported
only on demand, since it loads PuLP.
"""

from typing import Any

from scipy.sparse import csr_array

from truedraw.backends.duality import Bound, Relaxation, Rows
from truedraw.backends.highs import HighsRelaxation
from truedraw.model import Floats

__all__ = ["Bound", "Relaxation", "backend_name", "relaxation"]


def backend_name(backend: Any) -> str:
    """The backend's name; ModelError if it is unknown or not installed."""
    if isinstance(backend, str) and backend.lower() == "highs":
        return "highs"
    from truedraw.backends.pulp_lp import pulp_solver

    solver = pulp_solver(backend)
    return backend.lower() if isinstance(backend, str) else str(solver.name)


def relaxation(backend: Any, A: Any, row_lower: Floats, row_upper: Floats) -> Relaxation:
    """The LP over row_lower ≤ Ax ≤ row_upper, solved by a named backend or a PuLP solver."""
    rows = Rows(csr_array(A, dtype=float), row_lower, row_upper)
    if isinstance(backend, str) and backend.lower() == "highs":
        return HighsRelaxation(rows)
    from truedraw.backends.pulp_lp import PulpRelaxation, pulp_solver

    return PulpRelaxation(rows, pulp_solver(backend))
