"""`Model`: an integer program with log-linear weights, validated and read-only."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array, issparse

from truedraw._arrays import Bools, Floats, Ints
from truedraw._errors import ModelError
from truedraw.model.definitions import Definitions

__all__ = ["Bools", "Floats", "Ints", "Model"]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Model:
    """p(x) ∝ exp(log_weight·x) on row_lower ≤ Ax ≤ row_upper, lower ≤ x ≤ upper.

    A missing bound is ±inf. `objective` is always minimised; `maximise` records that the user wrote
    its negative. `over` holds the names that are sampled unless the caller chooses others, and None
    means all. The arrays are read-only copies of those given.

    `helpers` are auxiliary variables, which samples leave out. It maps each to the variables, or
    earlier helpers, that determine it at every feasible point. `definitions` gives those functions,
    where the modelling library stated them. `features` maps a variable's name to an alias, such as
    the feature name in a comment of a CNF file.
    """

    A: "csr_array[np.float64]"
    row_lower: Floats
    row_upper: Floats
    lower: Floats
    upper: Floats
    integer: Bools
    log_weight: Floats
    objective: Floats
    names: tuple[str, ...]
    row_names: tuple[str, ...]
    log_weight_constant: float = 0.0
    objective_constant: float = 0.0
    maximise: bool = False
    over: tuple[str, ...] | None = None
    helpers: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    definitions: Definitions | None = None
    features: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        A = _matrix(self.A)
        names = _names(self.names, A.shape[1], "names")
        row_names = _names(self.row_names, A.shape[0], "row_names")
        name_set = set(names)
        if len(name_set) < len(names):
            repeated = Counter(names).most_common(1)[0][0]
            raise ModelError(
                f"duplicate variable name {repeated!r}: give each variable its own name"
            )
        if not np.isfinite(A.data).all():
            entries = A.tocoo()
            bad = np.argmin(np.isfinite(A.data))
            raise ModelError(
                f"the coefficient of {names[entries.col[bad]]!r} in row "
                f"{row_names[entries.row[bad]]!r} is NaN or infinite: use a finite number"
            )
        validated: dict[str, Any] = {"A": A, "names": names, "row_names": row_names}
        for key, labels, missing in (
            ("row_lower", row_names, -np.inf),
            ("row_upper", row_names, np.inf),
            ("lower", names, -np.inf),
            ("upper", names, np.inf),
            ("log_weight", names, 0.0),
            ("objective", names, 0.0),
            ("integer", names, 0.0),
        ):
            validated[key] = _vector(getattr(self, key), key, labels, missing)
        validated["integer"] = validated["integer"].astype(bool)
        validated["integer"].flags.writeable = False
        for key in ("log_weight_constant", "objective_constant"):
            validated[key] = float(getattr(self, key))
            if not np.isfinite(validated[key]):
                raise ModelError(f"{key} is NaN or infinite: use a finite number")
        if self.over is not None:
            validated["over"] = tuple(self.over)
            if unknown := set(validated["over"]) - name_set:
                raise ModelError(f"over names {min(unknown)!r}, which is not a variable")
        validated["helpers"] = dict(self.helpers)
        if unknown := set(validated["helpers"]) - name_set:
            raise ModelError(f"helpers names {min(unknown)!r}, which is not a variable")
        for key, value in validated.items():
            object.__setattr__(self, key, value)

    def __repr__(self) -> str:
        rows, columns = self.A.shape
        continuous = "" if self.integer.all() else f" ({np.sum(~self.integer)} continuous)"
        over = "" if self.over is None else f", sampled over {len(self.over)}"
        return f"<Model: {columns} variables{continuous}, {rows} rows{over}>"

    @cached_property
    def by_feature(self) -> dict[str, str]:
        """The name of each feature's variable, unless several variables share the feature."""
        uses = Counter(self.features.values())
        return {feature: name for name, feature in self.features.items() if uses[feature] == 1}

    @classmethod
    def from_arrays(
        cls,
        A: Any,
        row_lower: ArrayLike | None,
        row_upper: ArrayLike | None,
        lower: ArrayLike | None = 0,
        upper: ArrayLike | None = 1,
        log_weight: ArrayLike | None = None,
        objective: ArrayLike | None = None,
        names: Iterable[str] | None = None,
        integrality: ArrayLike | None = None,
    ) -> "Model":
        """A model from a dense or sparse matrix; `objective` is minimised.

        A scalar stands for every row or variable, and a missing bound is None or ±inf.
        `integrality` is 1 for an integer variable and 0 for a continuous one, as in
        `scipy.optimize.milp`. Without it, all are integers.
        """
        matrix = _matrix(A)
        rows, columns = matrix.shape
        vectors: dict[str, Any] = {
            "row_lower": row_lower,
            "row_upper": row_upper,
            "lower": lower,
            "upper": upper,
            "log_weight": log_weight,
            "objective": objective,
        }
        labels = _names(
            map("x{}".format, range(columns)) if names is None else names, columns, "names"
        )
        kinds = _vector(
            1 if integrality is None else integrality, "integrality", labels, missing=0.0
        )
        if not np.isin(kinds, (0, 1)).all():
            raise ModelError("integrality must hold 0 for continuous and 1 for integer")
        return cls(
            A=matrix,
            integer=kinds == 1,
            names=labels,
            row_names=tuple(f"r{i}" for i in range(rows)),
            **vectors,
        )

    @classmethod
    def from_pulp(cls, problem: Any) -> "Model":
        """The model of a `pulp.LpProblem`, which is left as it is.

        Its variables are those that `problem.variables()` lists, sorted by name with x2 before x10.
        """
        # Imported here and in `to_pulp`, so that other models do not load PuLP.
        from truedraw.model.pulp_io import pulp_fields

        return cls(**pulp_fields(problem))

    def to_pulp(self) -> Any:
        """A new `pulp.LpProblem`. PuLP has no place for `log_weight` or `over`."""
        from truedraw.model.pulp_io import pulp_problem

        return pulp_problem(
            A=self.A,
            row_lower=self.row_lower,
            row_upper=self.row_upper,
            lower=self.lower,
            upper=self.upper,
            integer=self.integer,
            objective=self.objective,
            objective_constant=self.objective_constant,
            maximise=self.maximise,
            names=self.names,
            row_names=self.row_names,
        )


def _matrix(A: Any) -> "csr_array[np.float64]":
    """A read-only CSR copy of A, with no duplicate or zero entries."""
    try:
        source: Any = A if issparse(A) else np.asarray(A, dtype=np.float64)
        if source.ndim != 2:
            raise ValueError(f"its shape is {source.shape}")
        matrix: csr_array[np.float64] = csr_array(source, dtype=np.float64, copy=True)
    except (TypeError, ValueError, OverflowError) as error:
        raise ModelError(f"A must be a matrix of numbers, rows by variables: {error}") from None
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    for array in (matrix.data, matrix.indices, matrix.indptr):
        array.flags.writeable = False
    return matrix


def _names(names: Iterable[str], size: int, field: str) -> tuple[str, ...]:
    result = tuple(map(str, names))
    if len(result) != size:
        raise ModelError(f"{field} has {len(result)} entries, but the shape of A calls for {size}")
    return result


def _vector(values: Any, field: str, labels: tuple[str, ...], missing: float) -> Floats:
    """A read-only array with one number for each label, from a scalar or a sequence.

    None becomes `missing`, which is the only infinite value allowed.
    """
    try:
        given = np.asarray(values)
        if given.dtype == object:
            given = np.where(np.equal(given, np.array(None)), missing, given)
        given = given.astype(np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise ModelError(f"{field} must hold numbers: {error}") from None
    if given.shape not in ((), (len(labels),)):
        raise ModelError(
            f"{field} has shape {given.shape}, but the shape of A calls for {len(labels)} entries"
        )
    vector = np.full(len(labels), given)
    valid = np.isfinite(vector) | (vector == missing)
    if not valid.all():
        bad = int(np.argmin(valid))
        value = "NaN" if np.isnan(vector[bad]) else f"infinite ({vector[bad]:+})"
        fix = f", or {missing:+} for no bound" if missing else ""
        raise ModelError(f"{field} of {labels[bad]!r} is {value}: use a finite number{fix}")
    vector.flags.writeable = False
    return vector
