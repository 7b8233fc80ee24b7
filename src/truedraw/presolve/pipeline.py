"""From a model to independent targets for the engine, and from their points back."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array, hstack, vstack

from truedraw._errors import InfeasibleError, ModelError
from truedraw._limits import Limits
from truedraw.backends.mip import implied_bounds
from truedraw.model import Bools, Floats, Ints, Model
from truedraw.presolve.components import components
from truedraw.presolve.hidden import Projection, project
from truedraw.presolve.rows import tidy_rows
from truedraw.presolve.variables import merge_copies, shift, tighten_bounds
from truedraw.program.extension import Extension
from truedraw.program.inequalities import row_sums
from truedraw.program.program import Program, Substitution
from truedraw.program.scaling import LARGEST, floor, integer_rows
from truedraw.program.target import Target

_LOOSE = 2.0**31  # a bound beyond this may only stand for "none", so the rows are asked too
_ROUNDS = 20


class Presolved:
    """A model as independent parts, whose points are one to one with the samples."""

    def __init__(self, model: Model, over: Ints | None, weight: Floats, limits: Limits) -> None:
        sampled = model.integer.copy()
        if over is not None:
            sampled &= np.isin(np.arange(len(sampled)), over)
        lower, upper = _bounds(model, limits)
        self._projection = rest = project(model, sampled, (lower, upper), weight, limits)
        self.known = np.flatnonzero(rest.known)
        self.columns = self.known if over is None else over
        self._hidden = hidden = np.flatnonzero(rest.hidden)
        self._names = model.names
        _refuse_undetermined(model, rest, over)
        low, high = -floor(-lower[self.known]), floor(upper[self.known])
        self.reach = reach = np.maximum(np.abs(low), np.abs(high))
        if (reach > LARGEST).any():
            raise ModelError(
                f"variable {model.names[self.known[np.argmax(reach)]]!r} is unbounded, or reaches "
                "past 10^15, so its values cannot be sampled: give it lower and upper bounds"
            )

        visible = rest.A if rest.known.all() else rest.A[:, self.known]
        rows = visible, *_relaxed_bounds(rest, lower, upper)
        scaled = Program(*integer_rows(*rows, reach, rest.row_names.__getitem__), high)
        self._program, self._change = _reduce(scaled, shift(low, high), limits)
        self._joint = self._with_hidden(model) if len(hidden) else None
        self._parts = components((self._joint or self._program).A)
        self._programs = [self._part(*part) for part in self._parts]

    def can_weigh(self, log_weight: Floats) -> bool:
        """False if it puts weight on a variable that was projected out for having none."""
        return not self._projection.fold(log_weight)[0][list(self._projection.projected)].any()

    def targets(self, log_weight: Floats, limits: Limits) -> tuple[list[Target], float]:
        """Each part under these weights, and the log weight that all points share."""
        c, constant = self._weights(log_weight)
        targets = []
        for (variables, _), (program, joint) in zip(self._parts, self._programs, strict=True):
            visible, hidden = np.split(c[variables], [program.size])
            extension = Extension(joint, hidden) if joint else None
            if extension and hidden.any() and not extension.determines(hidden, limits):
                name = extension.model.names[program.size + np.flatnonzero(hidden)[0]]
                raise ModelError(
                    f"there is weight on variables such as {name!r} that are outside `over` and "
                    "that the variables in it do not determine: add them to `over`, or take "
                    "their weight away (beta=0 ignores the objective)"
                )
            targets.append(Target(program, visible, extension))
        return targets, constant

    def whole(self, log_weight: Floats) -> Target:
        """All parts as one target, for what does not decompose, such as the top k points."""
        visible, hidden = np.split(self._weights(log_weight)[0], [self._program.size])
        extension = Extension(self._joint, hidden) if self._joint else None
        return Target(self._program, visible, extension)

    def join(self, points: list[Floats], n: int) -> Floats:
        """Points of `whole` from those of the parts. A point is a column."""
        joined = np.empty((self._program.size, n))
        for (variables, _), part in zip(self._parts, points, strict=True):
            joined[variables[: len(part)]] = part
        return joined

    def restore(self, points: Floats) -> Floats:
        """The values of the `known` variables at points of `whole`."""
        values: Floats = self._change.matrix @ points + self._change.offset[:, None]
        return values

    def originals(self, part: int, variables: Ints) -> Ints:
        """For each of these variables of a part, a column of the model that moves with it."""
        moved = self._change.matrix[:, self._parts[part][0][variables]]
        columns: Ints = self.known[abs(moved).argmax(axis=0)]
        return columns

    def _weights(self, log_weight: Floats) -> tuple[Floats, float]:
        weight, constant = self._projection.fold(log_weight)
        known = weight[self.known]
        c = np.concatenate([known @ self._change.matrix, weight[self._hidden]])
        return c, constant + float(known @ self._change.offset)

    def _with_hidden(self, model: Model) -> Model:
        """The reduced program's rows, then the rows with hidden variables."""
        rest, program, hidden = self._projection, self._program, self._hidden
        rows = np.flatnonzero(row_sums(rest.A, rest.hidden[rest.A.indices]))
        visible, own = rest.A[rows][:, self.known], rest.A[rows][:, hidden]
        moved = visible @ self._change.offset
        blank = csr_array((program.A.shape[0], len(hidden)))
        A = vstack([hstack([program.A, blank]), hstack([visible @ self._change.matrix, own])])
        joint = Model.from_arrays(
            A,
            np.r_[program.row_lower, rest.row_lower[rows] - moved],
            np.r_[program.row_upper, rest.row_upper[rows] - moved],
            np.r_[np.zeros(program.size), model.lower[hidden]],
            np.r_[program.upper, model.upper[hidden]],
            names=[*(f"\0{j}" for j in range(program.size)), *(model.names[j] for j in hidden)],
        )
        return replace(joint, integer=np.r_[np.ones(program.size, bool), model.integer[hidden]])

    def _part(self, variables: Ints, rows: Ints) -> tuple[Program, Model | None]:
        program, joint = self._program, self._joint
        if len(self._parts) == 1:
            return program, joint
        visible = variables[variables < program.size]
        own = program.rows(rows[rows < program.A.shape[0]])
        A = csr_array(
            (own.A.data, np.searchsorted(visible, own.A.indices), own.A.indptr),
            shape=(own.A.shape[0], len(visible)),
        )
        own = replace(own, A=A, upper=program.upper[visible])
        if joint is None or (len(visible) == len(variables) and A.shape[0] == len(rows)):
            return own, None
        part = Model.from_arrays(
            joint.A[rows][:, variables],
            joint.row_lower[rows],
            joint.row_upper[rows],
            joint.lower[variables],
            joint.upper[variables],
            names=[joint.names[j] for j in variables],
        )
        return own, replace(part, integer=joint.integer[variables])


def _bounds(model: Model, limits: Limits) -> tuple[Floats, Floats]:
    wide = model.upper - model.lower > _LOOSE
    loose: Bools = (np.array([-model.lower, model.upper]) > _LOOSE) & wide
    if not loose.any():
        return model.lower, model.upper
    lower, upper = np.where(loose, [[-np.inf], [np.inf]], [model.lower, model.upper])
    lower, upper = implied_bounds(replace(model, lower=lower, upper=upper), limits)
    return np.maximum(lower, model.lower), np.minimum(upper, model.upper)


def _refuse_undetermined(model: Model, rest: Projection, over: Ints | None) -> None:
    if over is None:
        loose = [*rest.projected, *np.flatnonzero(rest.hidden)]
        advice = "pass over= (--over) with the integer variables to sample, or make it an integer"
    else:
        loose = over[~rest.known[over]].tolist()
        advice = "leave it out of `over`, or make it an integer"
    if loose:
        raise ModelError(
            f"variable {model.names[min(loose)]!r} is continuous and the integer variables do not "
            f"determine it, so there is no finite set of points to draw from: {advice}"
        )


def _relaxed_bounds(rest: Projection, lower: Floats, upper: Floats) -> tuple[Floats, Floats]:
    """Bounds on each row's known terms, whatever its hidden ones add."""
    A = rest.A
    ends = np.where(rest.hidden, [lower, upper], 0)[:, A.indices] * A.data
    least, most = row_sums(A, ends.min(axis=0)), row_sums(A, ends.max(axis=0))
    pad = 1e-9  # rounding must not cut a point off; HiGHS has the last word on these rows
    return rest.row_lower - most - pad * np.abs(most), rest.row_upper - least + pad * np.abs(least)


def _reduce(program: Program, change: Substitution, limits: Limits) -> tuple[Program, Substitution]:
    program = tidy_rows(program.substitute(change))
    for _ in range(_ROUNDS):
        limits.check_time()
        step = merge_copies(program) or tighten_bounds(program)
        if step is None:
            break
        program, change = tidy_rows(program.substitute(step)), change.then(step)
    if (program.row_lower > program.row_upper).any():
        raise InfeasibleError
    return program, change
