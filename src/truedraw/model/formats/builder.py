"""Build a Model from clauses and rows over literals, for the CNF, OPB and UAI readers."""

import math
from array import array
from collections import defaultdict
from collections.abc import Iterable

import numpy as np
from scipy.sparse import csr_array

from truedraw._limits import Limits
from truedraw.model.core import Floats, Ints, Model

# j + 1 says that binary column j is 1, and -(j + 1) that it is 0, as in DIMACS.
Literal = int
Terms = Iterable[tuple[Literal, float]]

_NAMES_AT_ONCE = 10_000


def numbered(numbers: range, limits: Limits) -> list[str]:
    """Names such as x1 and x2, made under the time limit: a header may ask for millions."""
    names: list[str] = []
    for start in limits.checked(range(0, len(numbers), _NAMES_AT_ONCE)):
        names += [f"x{v}" for v in numbers[start : start + _NAMES_AT_ONCE]]
    return names


class FormulaBuilder:
    """Collects rows and weights over variables from 0 to `upper`, which are binary by default.

    Every helper variable that it adds is a function of the file's own variables.
    """

    def __init__(self, names: list[str], limits: Limits, upper: list[int] | None = None) -> None:
        self._limits = limits
        self._file_columns = range(len(names))
        self._names = list(names)
        self._upper = array("q", [1]) * len(names) if upper is None else array("q", upper)
        self._helpers: dict[object, Literal] = {}
        # The matrix in CSR form, and then the rows' sides.
        self._starts = array("q", [0])
        self._columns = array("q")
        self._coefficients = array("d")
        self._row_lower = array("d")
        self._row_upper = array("d")
        self._row_names: list[str] = []
        self.log_weight: defaultdict[Literal, float] = defaultdict(float)
        self.log_weight_constant = 0.0
        self.objective: defaultdict[Literal, float] = defaultdict(float)

    def row(self, name: str, terms: Terms, low: float = -math.inf, high: float = math.inf) -> None:
        """Add low ≤ Σ coefficient·literal ≤ high, where a negated literal stands for 1 − x."""
        constant = 0.0
        for literal, coefficient in terms:
            self._columns.append(abs(literal) - 1)
            self._coefficients.append(coefficient if literal > 0 else -coefficient)
            if literal < 0:
                constant += coefficient
        self._starts.append(len(self._columns))
        self._row_lower.append(low - constant)
        self._row_upper.append(high - constant)
        self._row_names.append(name)

    def clause(self, name: str, literals: Iterable[Literal]) -> None:
        self.row(name, ((literal, 1) for literal in dict.fromkeys(literals)), low=1)

    def clauses(self, names: list[str], literals: Ints) -> None:
        """Many clauses at once, each followed by a 0 as in DIMACS."""
        n = len(self._names)
        is_end = literals == 0
        starts = np.append(0, np.flatnonzero(is_end) - np.arange(len(names)))
        # Remove repeated literals: in a Boolean matrix with literal l in column l + n, summing
        # duplicates merges them.
        present = csr_array(
            (np.ones(starts[-1], dtype=bool), literals[~is_end] + n, starts),
            shape=(len(names), 2 * n + 1),
        )
        present.sum_duplicates()
        distinct = present.indices.astype(np.int64) - n
        negated_so_far = np.append(0, np.cumsum(distinct < 0))
        negated = np.diff(negated_so_far[present.indptr])
        # Each clause becomes the row Σ positive − Σ negated ≥ 1 − the number of negated literals.
        self._starts.frombytes((present.indptr[1:].astype(np.int64) + self._starts[-1]).tobytes())
        self._columns.frombytes((np.abs(distinct) - 1).tobytes())
        self._coefficients.frombytes(np.sign(distinct).astype(float).tobytes())
        self._row_lower.frombytes((1.0 - negated).tobytes())
        self._row_upper.extend([math.inf] * len(names))
        self._row_names.extend(names)

    def conjunction(self, literals: Iterable[Literal]) -> Literal:
        """A literal that holds when all of these do."""
        factors = tuple(sorted(set(literals)))
        if len(factors) == 1:
            return factors[0]
        if factors not in self._helpers:
            name = f"and#{len(self._helpers)}"
            product = self._helpers[factors] = self._add_binary(name)
            for factor in factors:
                self.row(name, [(product, 1), (factor, -1)], high=0)
            self.row(name, [(product, -1), *((f, 1) for f in factors)], high=len(factors) - 1)
        return self._helpers[factors]

    def at_least(self, column: int, k: int) -> Literal:
        """The literal [x ≥ k], for 0 < k ≤ the upper bound of x."""
        x = column + 1
        upper = self._upper[column]
        if upper == 1:
            return x
        name = f"{self._names[column]}>={k}"
        if name not in self._helpers:
            indicator = self._helpers[name] = self._add_binary(name)
            self.row(name, [(x, 1), (indicator, -k)], low=0)
            self.row(name, [(x, 1), (indicator, k - 1 - upper)], high=k - 1)
        return self._helpers[name]

    def model(
        self,
        over: Iterable[int] | None = None,
        maximise: bool = False,
        features: dict[str, str] | None = None,
    ) -> Model:
        """The finished Model. `over` lists the sampled columns: by default, all but the helpers."""
        n = len(self._names)
        log_weight, log_constant = self._by_column(self.log_weight)
        objective, objective_constant = self._by_column(self.objective)
        if over is None and self._helpers:
            over = self._file_columns
        self._limits.check_time()
        return Model(
            A=csr_array(
                (np.array(self._coefficients), np.array(self._columns), np.array(self._starts)),
                shape=(len(self._row_names), n),
            ),
            row_lower=np.array(self._row_lower),
            row_upper=np.array(self._row_upper),
            lower=np.zeros(n),
            upper=np.array(self._upper, dtype=float),
            integer=np.ones(n, dtype=bool),
            log_weight=log_weight,
            log_weight_constant=log_constant + self.log_weight_constant,
            objective=objective,
            objective_constant=objective_constant,
            maximise=maximise,
            names=tuple(self._names),
            row_names=tuple(self._row_names),
            over=None if over is None else tuple(self._names[j] for j in over),
            features=features or {},
        )

    def _add_binary(self, name: str) -> Literal:
        self._names.append(name)
        self._upper.append(1)
        return len(self._names)

    def _by_column(self, terms: dict[Literal, float]) -> tuple[Floats, float]:
        """Σ value·literal as a coefficient for each column, and a constant."""
        vector = np.zeros(len(self._names))
        for literal, value in self._limits.checked(terms.items()):
            vector[abs(literal) - 1] += value if literal > 0 else -value
        return vector, math.fsum(value for literal, value in terms.items() if literal < 0)
