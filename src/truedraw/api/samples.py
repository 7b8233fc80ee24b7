"""`Samples`, the result of sampling: values by variable, run statistics and intervals."""

import operator
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from statistics import NormalDist
from typing import Any, SupportsIndex, overload

import numpy as np

from truedraw._errors import ModelError
from truedraw._limits import Limits
from truedraw.api.variables import ByVariable, assign, values_of
from truedraw.backends.mip import Mip, Unbounded
from truedraw.model import Floats, Ints, Model

_NON_RANDOM_METHODS = ("diverse", "lottery")  # methods that choose solutions, and draw none


@dataclass(frozen=True)
class Stats:
    """How the samples were drawn. `nodes` and `lp_solves` count the Gumbel search's work.

    `rhat` and `ess` are the chains' R-hat and the samples' effective number, each the worst over
    all variables. They are None unless the samples came from chains.
    """

    method: str
    backend: str
    seconds: float
    lp_solves: int
    nodes: int
    acceptance_rate: float
    rhat: float | None = None
    ess: float | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Samples:
    """A sample in each row of `values`, and a variable in each column, in the order of `names`.

    `gaps` is 0 for every exact sample. In anytime mode, it is how many nats a stopped search might
    still have gained.
    """

    values: Ints
    names: list[str]
    stats: Stats
    gaps: Floats
    _model: Model = field(compare=False)

    @property
    def exact(self) -> bool:
        return self.stats.method not in ("chain", *_NON_RANDOM_METHODS) and not self.gaps.any()

    def __len__(self) -> int:
        return len(self.values)

    @overload
    def __getitem__(self, index: SupportsIndex) -> ByVariable: ...

    @overload
    def __getitem__(self, index: slice | list[int]) -> "Samples": ...

    def __getitem__(self, index: Any) -> "ByVariable | Samples":
        """One sample; or, for a slice, a list of positions or a mask, those samples."""
        if isinstance(index, slice) or _is_selection(index):
            return replace(self, values=self.values[index], gaps=self.gaps[index])
        if np.ndim(index) or not isinstance(index, SupportsIndex):
            raise TypeError(
                "samples are indexed by position: use samples[0][x] or samples.of(x) for a variable"
            )
        return ByVariable.of(self.names, self.values[operator.index(index)].tolist(), self._model)

    def __iter__(self) -> Iterator[ByVariable]:
        return (self[index] for index in range(len(self)))

    def __repr__(self) -> str:
        kind = "exact samples" if self.exact else "samples, NOT exact,"
        if self.stats.method in _NON_RANDOM_METHODS:
            kind = f"solutions from `{self.stats.method}`, NOT random,"
        return f"<{len(self)} {kind} of {len(self.names)} variables>"

    def of(self, variables: Any) -> Any:
        """`variables` in the shape given, with an array of its n values in the place of each."""
        return values_of(variables, self.names, self.values, self._model)

    def to_pandas(self) -> Any:
        import pandas as pd

        return pd.DataFrame(self.values, columns=self.names)

    def marginals(self, confidence: float = 0.95) -> Any:
        """A DataFrame by variable: its `mean`, and an interval from `low` to `high`.

        The interval is Wilson's for a variable with two values, and Student's otherwise.
        """
        import pandas as pd
        from scipy.special import stdtrit

        if not 0 < confidence < 1:
            raise ModelError(f"confidence must be between 0 and 1, not {confidence!r}")
        if (n := len(self)) < 2:
            raise ModelError("marginals need at least two samples")
        model, columns = model_columns(self)
        lower, upper = model.lower[columns], model.upper[columns]
        quantile = (1 + confidence) / 2
        mean = self.values.mean(axis=0)
        student_half_width = stdtrit(n - 1, quantile) * self.values.std(axis=0, ddof=1) / np.sqrt(n)
        is_binary = upper - lower == 1
        shift, wilson_half_width = _wilson(np.where(is_binary, mean - lower, 0), n, quantile)
        centre = np.where(is_binary, mean + shift, mean)
        half_width = np.where(is_binary, wilson_half_width, student_half_width)
        low = np.clip(centre - half_width, lower, mean)
        high = np.clip(centre + half_width, mean, upper)
        return pd.DataFrame({"mean": mean, "low": low, "high": high}, index=self.names)

    def assign(self, index: int, problem: Any) -> None:
        """Set a problem's variables to one sample: as hints in CP-SAT, and as `Start` in gurobipy.

        Variables that were not sampled get a feasible completion with the best objective.
        """
        values: dict[str, float] = dict(self[index])
        if len(values) + len(self._model.helpers) < len(self._model.names):
            completion = zip(self._model.names, self._complete(index).tolist(), strict=True)
            values = dict(completion) | values
        assign(problem, values, self._model, self.names)

    def _complete(self, index: int) -> Floats:
        """A value for every column: the sample, completed feasibly with the best objective."""
        model, columns = model_columns(self)
        fixed = dict(zip(columns, self.values[index].tolist(), strict=True))
        mip = Mip(model, Limits())
        try:
            point = mip.minimise(model.objective, fixed)
        except Unbounded:  # there is no best, so take any
            point = mip.minimise(0 * model.objective, fixed)
        if point is None:
            raise ModelError("this sample has no completion that satisfies the model's rows")
        return point


def non_random_samples(
    points: Ints, model: Model, columns: Ints, method: str, seconds: float
) -> Samples:
    """Samples that hold solutions which `method` chose. `points` has the values of `columns`."""
    stats = Stats(method, "highs", seconds, lp_solves=0, nodes=0, acceptance_rate=1.0)
    return Samples(points, [model.names[j] for j in columns], stats, np.zeros(len(points)), model)


def model_columns(samples: Samples) -> tuple[Model, list[int]]:
    """The model that was sampled, with the row that `within` adds, and its sampled columns."""
    position = {name: j for j, name in enumerate(samples._model.names)}
    return samples._model, [position[name] for name in samples.names]


def _is_selection(index: Any) -> bool:
    """Whether it is a list of positions or a mask, rather than of variables or names."""
    array = np.asarray(index)
    holds_positions = array.dtype.kind in "iub" or not array.size
    return array.ndim == 1 and holds_positions and not isinstance(index, tuple)


def _wilson(share: Floats, n: int, quantile: float) -> tuple[Floats, Floats]:
    """How far the centre of Wilson's interval lies from the share, and half of its width."""
    z2_over_n = NormalDist().inv_cdf(quantile) ** 2 / n
    shift = z2_over_n * (0.5 - share) / (1 + z2_over_n)
    return shift, np.sqrt(z2_over_n * share * (1 - share) + z2_over_n**2 / 4) / (1 + z2_over_n)
