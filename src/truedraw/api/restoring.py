"""Samples from points of the presolved model, checked against the user's own rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from truedraw._errors import TruedrawError
from truedraw.model import Floats, Model
from truedraw.presolve.pipeline import Presolved
from truedraw.program.inequalities import row_sums, times

_ROUNDING = 2e-9  # of the size of a row's terms


class Restorer:
    """Maps presolved points back to samples, and checks them as a guard against bugs.

    It checks the rows that have only known variables, with room for floating-point error.
    """

    def __init__(self, model: Model, presolved: Presolved) -> None:
        self.presolved = presolved
        known = presolved.known
        A = model.A
        rows = np.arange(len(model.row_names))
        if len(known) < len(model.names):
            rows = rows[row_sums(A, ~np.isin(A.indices, known)) == 0]
            A = A[rows][:, known]
        tolerance = _ROUNDING * (1 + row_sums(A, np.abs(A.data) * presolved.max_abs[A.indices]))
        self._A = A
        self._row_lower = model.row_lower[rows] - tolerance
        self._row_upper = model.row_upper[rows] + tolerance
        self._sampled_positions = known.searchsorted(presolved.columns)

    def values(self, points: Floats) -> NDArray[Any]:
        """The samples as rows, in the smallest integer type, from points that are columns."""
        known = self.presolved.restore(points)
        activity = times(self._A, known)
        too_low = activity.min(axis=1, initial=np.inf) < self._row_lower
        too_high = activity.max(axis=1, initial=-np.inf) > self._row_upper
        if too_low.any() or too_high.any():
            raise TruedrawError("a sample breaks a row of the model: please report this bug")
        max_abs = max(known.max(initial=0), -known.min(initial=0))
        signed_type = np.min_scalar_type(-int(max_abs) - 1)  # it holds +max_abs too
        return known.astype(signed_type)[self._sampled_positions].T
