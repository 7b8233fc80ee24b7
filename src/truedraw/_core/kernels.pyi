"""The hot loops. Each releases the GIL, and returns at a budget of work."""

import numpy
from numpy.typing import NDArray

class Rows:
    """Integers 0 <= x <= upper with row_lower <= Ax <= row_upper."""

    def __init__(
        self,
        starts: NDArray[numpy.int64],
        columns: NDArray[numpy.int32],
        coefficients: NDArray[numpy.int64],
        row_lower: NDArray[numpy.float64],
        row_upper: NDArray[numpy.float64],
        upper: NDArray[numpy.int64],
    ) -> None: ...
