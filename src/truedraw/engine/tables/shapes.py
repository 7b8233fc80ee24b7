"""Find and rank shapes: the orders in which tables may join a program's variables.

As with the variable order of a decision diagram, the shape decides how large the tables get.
Several heuristic orders are ranked by a bound on their edges. Wide variables are first written as
binary *digits*. A *switch* is the binary variable of a big-M row (see `switches.py`).
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from truedraw._core import kernels
from truedraw._limits import Limits
from truedraw.engine.tables.digits import Digits
from truedraw.engine.tables.switches import switch_rows
from truedraw.program.program import Program

_MAX_GATE_INPUTS = 64
_FEW_EDGES_LOG2 = 14  # if the written order needs no more edges, no other order is tried
_WRITTEN_BONUS_LOG2 = 1  # the bound on edges is rough, and people write models in a sensible order

# The orders that are tried besides the one in which the model is written.
ORDERS: dict[str, Callable[[kernels.Shapes], kernels.Shape | None]] = {
    "closing equalities": partial(kernels.Shapes.row_closing, equalities_first=True),
    "closing rows": partial(kernels.Shapes.row_closing, equalities_first=False),
    "first mention": kernels.Shapes.first_mention,
    "largest first": kernels.Shapes.largest_first,
}


class Layout:
    """A program as tables see it: in digits, and with its shapes.

    `program` has the source's rows, and then the implied rows for switches and for digits.
    """

    def __init__(
        self, source: Program, rows: kernels.Rows, definitions: kernels.RowDefinitions
    ) -> None:
        self.digits = Digits.of(source.upper)
        self.program = source
        if switches := kernels.find_switches(rows):
            self.program = self.program.with_rows(switch_rows(source, switches))
        # The kernel numbers a row's sides 2·row and 2·row + 1.
        self._switches = [(side // 2, variable) for side, variable in switches]
        if (places := self.digits.places) is not None:
            self.program = self.program.with_rows(self.digits.bound_rows(source.upper))
            self._switches = [(row, int(places.indptr[j])) for row, j in self._switches]
        self._rows = (
            rows if self.program is source else self.digits.rewrite(self.program).compiled()
        )
        self._gate_inputs = self._in_digits(*definitions.gate_inputs(rows, _MAX_GATE_INPUTS))
        self._shapes: list[kernels.Shape] = []

    def shapes(self, limits: Limits) -> list[kernels.Shape]:
        """The shapes, with the least bound on the number of edges first."""
        if not self._shapes:
            self._shapes = self._ranked(limits)
        return self._shapes

    def _ranked(self, limits: Limits) -> list[kernels.Shape]:
        maker = kernels.Shapes(self._rows, *self._gate_inputs, self._switches)
        written = limits.wait_for(maker.written, terms=self.program.A.nnz)
        if (written_log2_edges := _log2_edges(written)) <= _FEW_EDGES_LOG2:
            return [written]
        terms = self.program.A.nnz
        others = (limits.wait_for(partial(order, maker), terms) for order in ORDERS.values())
        sized = [(written_log2_edges - _WRITTEN_BONUS_LOG2, written)]
        sized += [(_log2_edges(shape), shape) for shape in others if shape is not None]
        return [shape for _, shape in sorted(sized, key=lambda pair: pair[0])]

    def _in_digits(self, starts: np.ndarray, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each gate's list of inputs, renumbered from variables to digits.

        The lists are in CSR form. A gate with several digits counts as no gate.
        """
        if (places := self.digits.places) is None:
            return starts, inputs
        first_digit = places.indptr
        digit_counts = np.diff(first_digit)
        gate = np.repeat(np.arange(len(digit_counts)), np.diff(starts))
        is_one_digit = digit_counts[gate] == 1
        input_digits = places[inputs[is_one_digit]]
        lengths = np.bincount(
            first_digit[gate[is_one_digit]], np.diff(input_digits.indptr), first_digit[-1]
        )
        return np.r_[0, lengths.cumsum()].astype(np.int64), input_digits.indices.astype(np.int32)


def _log2_edges(shape: kernels.Shape) -> float:
    """log2 of a bound on the edges of all the shape's tables."""
    return float(np.logaddexp2.reduce(shape.log_edges(), initial=0))
