"""The entries of an MPS file's BOUNDS section, taken together for one column.

LO and UP set a lower and an upper bound, LI and UI do so for an integer, and FX sets both. MI and
PL remove the lower and the upper bound, and FR both. BV makes the column binary.
"""

import math
from dataclasses import dataclass

from truedraw.model.formats.draft import DraftColumn, require_satisfiable
from truedraw.model.formats.tokens import brief, error

WITH_VALUE = ("LO", "UP", "FX", "LI", "UI")
WITHOUT_VALUE = ("FR", "MI", "PL", "BV")
_INTEGER = ("LI", "UI", "BV")


@dataclass(slots=True)
class Bounds:
    """The sides that entries have set so far, and the line of the last entry.

    A column is `marked` if it stands between integer markers, or has had a BV entry. SCIP starts
    such a column as a binary.
    """

    column: DraftColumn
    marked: bool
    lower: float | None = None
    upper: float | None = None
    line: int = 0

    def add(self, kind: str, value: float, line: int) -> None:
        """Apply an entry, or refuse it where solvers would disagree.

        Of two entries for one side, HiGHS and Gurobi keep the first, and SCIP the last.
        """
        lower, upper = _sides(kind, value)
        require_satisfiable(lower or 0.0, upper or 0.0, line)  # refuses lower = ∞ and upper = −∞
        name = brief(self.column.name)
        repeats_lower = lower is not None and self.lower is not None
        repeats_upper = upper is not None and self.upper is not None
        if (repeats_lower or repeats_upper) and not self._is_redundant(kind, lower, upper):
            raise error(
                line,
                f"{name!r} has two different bounds on one side, or of two types: this {kind} and "
                "one further up, which solvers read in different ways. Give each side one entry",
            )
        # A lower bound alone makes SCIP turn a binary into an integer with no upper bound.
        if upper is None and self.marked and self.upper is not None and self.upper <= 1:
            raise error(
                line,
                f"SCIP drops the upper bound of {name!r} at this {kind}, and other solvers keep "
                f"it: give the lower bound first, before line {self.line}, or leave it out if 0",
            )
        self.column.integer |= kind in _INTEGER
        self.marked |= kind == "BV"
        self.lower = lower if self.lower is None else self.lower
        self.upper = upper if self.upper is None else self.upper
        self.line = line
        if self.upper is not None:
            self.column.upper = self.upper
        if self.lower is not None:
            self.column.lower = self.lower
        elif self.column.upper < 0:  # a negative upper bound removes the default lower bound of 0
            self.column.lower = -math.inf

    def _is_redundant(self, kind: str, lower: float | None, upper: float | None) -> bool:
        """Whether it makes no difference if a solver skips this entry."""
        column = self.column
        if kind in _INTEGER and not column.integer:
            return False
        if kind == "BV":  # it is intersected with the bounds so far
            return 0 <= column.lower <= column.upper <= 1
        return lower in (None, column.lower) and upper in (None, column.upper)


def _sides(kind: str, value: float) -> tuple[float | None, float | None]:
    """The lower and the upper bound that an entry sets."""
    match kind:
        case "LO" | "LI":
            return value, None
        case "UP" | "UI":
            return None, value
        case "FX":
            return value, value
        case "MI":
            return -math.inf, None
        case "PL":
            return None, math.inf
        case "FR":
            return -math.inf, math.inf
        case _:  # BV
            return 0.0, 1.0
