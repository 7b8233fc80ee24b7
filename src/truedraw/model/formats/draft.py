"""The columns and rows of an LP or MPS file, as far as it has been read."""

import math
import re
import unicodedata
from dataclasses import dataclass, field

import numpy as np

from truedraw._limits import Limits
from truedraw.model.core import Model
from truedraw.model.formats.tokens import brief, error
from truedraw.model.indicators import Indicator, matrix_of, with_indicators

Terms = dict[int, float]  # each column's coefficient

_PULP_DUMMY = "__dummy"  # fixed at 0, in a model that has no objective
_INDICATOR_TERM_COST = 10  # a term of an indicator takes about as long as 10 terms in a kernel
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*m")  # in text copied from a terminal


@dataclass(slots=True)
class DraftColumn:
    name: str
    line: int  # where it first appears
    lower: float = 0.0
    upper: float = math.inf
    integer: bool = False
    binary: bool = False  # within 0..1, whatever its bounds say

    def bounds(self) -> tuple[float, float]:
        if self.binary:
            return max(self.lower, 0.0), min(self.upper, 1.0)
        return self.lower, self.upper


@dataclass(frozen=True, slots=True)
class RowCondition:
    """Ties a row to the event that a binary column has this value."""

    column: int
    value: int
    enforces: bool  # the event implies the row
    detects: bool  # the row implies the event


@dataclass(slots=True)
class DraftRow:
    name: str
    line: int
    terms: Terms = field(default_factory=dict)
    lower: float = -math.inf
    upper: float = math.inf
    condition: RowCondition | None = None


@dataclass
class Draft:
    """What a reader has gathered so far. `position` maps a column's name to its index."""

    columns: list[DraftColumn] = field(default_factory=list)
    position: dict[str, int] = field(default_factory=dict)
    rows: list[DraftRow] = field(default_factory=list)
    objective: Terms = field(default_factory=dict)
    objective_constant: float = 0.0
    maximise: bool = False

    def column(self, name: str, line: int) -> int:
        """The position of a column, which is added if it is new."""
        if (j := self.position.get(name)) is None:
            j = self.position[name] = len(self.columns)
            self.columns.append(DraftColumn(name, line))
        return j

    def model(self, last_line: int, limits: Limits) -> Model:
        """The finished Model. `last_line` is for an error about the whole file."""
        dropped = self._dummy()
        if len(self.columns) == len(dropped):
            raise error(last_line, "the file declares no variables")
        self._refuse_lookalikes(limits)
        for row in limits.checked(self.rows):
            require_satisfiable(row.lower, row.upper, row.line)
        plain = [row for row in self.rows if row.condition is None]
        indicators = [each for row in limits.checked(self.rows) for each in self._indicators(row)]
        # Indicators refer to columns by position, so with any the dummy stays. PuLP writes none.
        kept = np.delete(np.arange(len(self.columns)), [] if indicators else dropped)
        columns = [self.columns[j] for j in kept]
        lower, upper = np.array([column.bounds() for column in limits.checked(columns)]).T
        sign = -1.0 if self.maximise else 1.0  # a Model's objective is always minimised
        A = matrix_of([row.terms for row in plain], len(self.columns))[:, kept]
        limits.check_time()
        objective = matrix_of([self.objective], len(self.columns)).toarray()[0, kept]
        model = Model(
            A=A,
            row_lower=np.array([row.lower for row in plain]),
            row_upper=np.array([row.upper for row in plain]),
            lower=lower,
            upper=upper,
            integer=np.array([column.integer for column in columns]),
            log_weight=np.zeros(len(columns)),
            objective=sign * objective + 0.0,  # adding 0.0 turns −0.0 into 0.0
            objective_constant=sign * self.objective_constant + 0.0,
            maximise=self.maximise,
            names=tuple(column.name for column in columns),
            row_names=tuple(row.name for row in plain),
        )
        if not indicators:
            return model
        terms = sum(len(indicator.terms) for indicator in indicators)
        size = _INDICATOR_TERM_COST * terms
        return limits.wait_for(lambda: with_indicators(model, indicators, limits), size)

    def _refuse_lookalikes(self, limits: Limits) -> None:
        """Refuse names that differ only invisibly, since that would split one variable in two."""
        seen: dict[str, DraftColumn] = {}
        for column in limits.checked(self.columns):
            first = seen.setdefault(_as_displayed(column.name), column)
            if first is not column:
                raise error(
                    column.line,
                    f"{brief(column.name)!a} looks like {brief(first.name)!a} on line "
                    f"{first.line}, but has other characters: type them the same, or rename one",
                )

    def _dummy(self) -> list[int]:
        """The column of PuLP's dummy variable, as a list that is empty if there is none."""
        j = self.position.get(_PULP_DUMMY)
        return [j] if j is not None and self.columns[j].bounds() == (0, 0) else []

    def _indicators(self, row: DraftRow) -> list[Indicator]:
        """The row as implications `switch = value ⇒ row`: none, one, or two for `<->`."""
        if (condition := row.condition) is None:
            return []
        switch = self.columns[condition.column]
        low, high = switch.bounds()
        if not switch.integer or low < 0 or high > 1:
            raise error(row.line, f"the indicator variable {switch.name!r} is not binary")
        cases = []
        if condition.enforces:
            cases.append((condition.value, row.lower, row.upper))
        if condition.detects:  # by the contrapositive: without the event, the row is violated
            cases.append((1 - condition.value, *self._opposite(row)))
        name = f"line {row.line}"
        return [
            Indicator(name, switch=condition.column, value=value, terms=row.terms, low=a, high=b)
            for value, a, b in cases
        ]

    def _opposite(self, row: DraftRow) -> tuple[float, float]:
        """The lower and upper side of the row's negation."""
        is_whole = all(self.columns[j].integer and a.is_integer() for j, a in row.terms.items())
        if not is_whole or math.isfinite(row.lower) == math.isfinite(row.upper):
            raise error(
                row.line,
                "an indicator that follows from its row ('<-' or '<->') is supported only for an "
                "inequality with integer variables and coefficients: write each case with '->'",
            )
        if math.isfinite(row.upper):
            return math.floor(row.upper) + 1, math.inf
        return -math.inf, math.ceil(row.lower) - 1


def _as_displayed(name: str) -> str:
    """The name as it looks on a screen: without invisible characters, and in Unicode NFC."""
    if not name.isprintable():
        name = "".join(filter(str.isprintable, _COLOUR_CODE.sub("", name)))
    return unicodedata.normalize("NFC", name)


def require_satisfiable(lower: float, upper: float, line: int) -> None:
    if lower == math.inf or upper == -math.inf:
        raise error(line, "nothing can reach an infinite bound (10^20 or more counts as infinite)")
