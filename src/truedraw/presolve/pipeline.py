"""Presolve a model into independent targets for the engine, and map their points back.

The steps are to bound the variables, project out those that are not sampled, write the rows in
integers, reduce them, and split them into parts. *Columns* are the model's variables, and `over`
lists those that the user wants. The `Program` has the integer rows on known variables alone. The
*joint* has all the rows, hidden variables included, and is None if the program says as much.
"""

from dataclasses import replace

import numpy as np

from truedraw._errors import InfeasibleError, ModelError
from truedraw._limits import Limits
from truedraw.backends.reading import Reading
from truedraw.model import Floats, Ints, Model
from truedraw.presolve.bounds import implied_bounds, too_wide
from truedraw.presolve.components import components
from truedraw.presolve.hidden import Projection, project
from truedraw.presolve.integers import integer_form
from truedraw.presolve.joints import adds_to_program, reduced_joint, sparsity_pattern, split_joint
from truedraw.presolve.reduce import counted_from, reduce, shift
from truedraw.presolve.sampled import sampled_columns, shown_name, without_helpers
from truedraw.presolve.structure.describing import Origin, PartDescriber
from truedraw.program.extension import Extension
from truedraw.program.inequalities import times
from truedraw.program.program import Program
from truedraw.program.requirement import Terms
from truedraw.program.scaling import MAX_EXACT_SUM
from truedraw.program.target import Target


class Presolved:
    """A model as independent parts, whose points are one to one with the samples.

    The reduced variables are those of the target that `whole` returns, and `parts` lists each
    part's. `known` has the model's columns that they determine, `max_abs` the largest absolute
    value of each of those, and `columns` the ones that the user sees.
    """

    def __init__(
        self,
        model: Model,
        over: Ints | None,
        weight: Floats,
        limits: Limits,
        bundle: bool = False,
        near: Floats | None = None,
    ) -> None:
        """Presolve for samples over the columns `over`, under the log weights `weight`.

        With `bundle`, many tiny parts become one. `near` has a value for each `known` variable.
        Each is then measured from the end of its range that is nearer to that value, and no
        equality is solved for any of them.
        """
        # Bound the variables, and remove those that are not sampled where that is possible.
        sampled = sampled_columns(model, over)
        reading = Reading(model, limits)
        lower, upper = implied_bounds(reading, sampled, limits)
        projection = project(reading, sampled, (lower, upper), weight, limits)
        _refuse_continuous(model, projection, over)
        lower = np.where(projection.known, np.ceil(lower), lower)
        upper = np.where(projection.known, np.floor(upper), upper)
        if (lower > upper).any():
            raise InfeasibleError
        max_abs_x = np.maximum(np.abs(lower), np.abs(upper))
        if (max_abs_x[projection.known] > MAX_EXACT_SUM).any():
            j = int(np.argmax(np.where(projection.known, max_abs_x, 0)))
            raise too_wide(reading, j, max(lower[j], upper[j], key=abs))

        # Write the rows in integers. Hidden integers that the known ones determine may then be
        # adopted as known, and the rows are written again.
        form = integer_form(reading, projection, lower, upper, limits)
        if not reading.is_cnf and len(adopted := form.worth_adopting()):
            projection = projection.adopting(adopted)
            form = integer_form(reading, projection, lower, upper, limits)
        if projection.is_left_to_search:
            form = form.simplified(limits)
        self._projection = projection
        self.known = np.flatnonzero(projection.known)
        self.columns = without_helpers(model, self.known) if over is None else over
        self.max_abs = max_abs_x[self.known]
        # The integer form measures each variable from an origin, and has the known ones first.
        origin, self._hidden_origin = np.split(form.origin, [len(self.known)])
        self._hidden = form.columns[len(self.known) :]
        self._model = model

        # Reduce the rows over the known variables, and carry the other rows along.
        n_known = form.relaxed.size
        drop_fixed = shift(lower=np.zeros(n_known), upper=form.relaxed.upper)
        has_all_rows = not adds_to_program(form.joint, n_known)
        self._program, change = reduce(
            form.relaxed, drop_fixed, limits, rewrite=has_all_rows and near is None
        )
        if near is not None:
            self._program, change = counted_from(near - origin, self._program, change)
        self._change = replace(change, offset=change.offset + origin)
        self._joint = reduced_joint(form.joint, self._program, change, limits)

        # Split into parts.
        if joint := self._joint:
            # The engine's search decides hidden variables that are unweighted bounded integers in
            # integer rows, and LPs decide the rest. Bundle only for the search: it takes a bundle
            # apart again, and the LPs do not.
            needs_lps = joint.has_leftovers or weight[self._hidden].any()
            ranges = joint.program.upper if bundle and not needs_lps else None
            self._parts = components(sparsity_pattern(joint, limits), ranges)
        else:
            self._parts = components(self._program.A, self._program.upper if bundle else None)
        self._programs = [self._program_of_part(*part) for part in limits.checked(self._parts)]
        self._joints = split_joint(self._joint, self._program, self._parts, limits)
        self.parts = [variables[variables < self._program.size] for variables, _ in self._parts]
        self._origin = Origin(
            model, projection, lower, upper, change=self._change, variables=self.parts
        )
        self._forms: dict[int, tuple[Terms, int]] = {}

    @property
    def is_projected(self) -> bool:
        """Whether a sample may extend to several points of the model."""
        return bool(self._projection.projected or self._projection.hidden.any())

    def form(self, column: int) -> tuple[Terms, int]:
        """A known column of the model, as terms in the variables of `whole`, and a constant."""
        if column not in self._forms:
            row = int(self.known.searchsorted(column))
            matrix = self._change.matrix
            entries = slice(matrix.indptr[row], matrix.indptr[row + 1])
            terms = zip(
                matrix.indices[entries].tolist(), matrix.data[entries].tolist(), strict=True
            )
            integer_terms = [(j, int(a)) for j, a in terms if a]
            self._forms[column] = integer_terms, int(self._change.offset[row])
        return self._forms[column]

    def can_weigh(self, log_weight: Floats) -> bool:
        """Whether `targets` can take these log weights.

        It cannot if they put weight on a variable that was projected out for having none.
        """
        projection = self._projection
        projected_out = (
            np.flatnonzero(projection.hidden)
            if projection.is_left_to_search
            else list(projection.projected)
        )
        folded, _ = projection.fold(log_weight)
        return not folded[projected_out].any()

    def targets(self, log_weight: Floats, limits: Limits) -> tuple[list[Target], float]:
        """Each part under these weights, and the log weight that all points share."""
        reduced_weight, constant = self._weights(log_weight)
        targets = []
        parts = zip(limits.checked(self._parts), self._programs, self._joints, strict=True)
        for part, ((variables, _), program, joint) in enumerate(parts):
            known_weight, hidden_weight = np.split(reduced_weight[variables], [program.size])
            extension = Extension(joint, hidden_weight) if joint else None
            if extension and hidden_weight.any() and not extension.determines(limits):
                first_weighted = variables[program.size + np.flatnonzero(hidden_weight)[0]]
                name = shown_name(self._model, self._hidden[first_weighted - self._program.size])
                raise ModelError(
                    f"there is weight on variables such as {name!r} that are continuous or outside "
                    "`over`, and that the sampled variables do not determine: add them to `over` "
                    "if they are integers, or take their weight away (beta=0 ignores the objective)"
                )
            describer = PartDescriber(self._origin, part, program)
            targets.append(Target(program, known_weight, extension, describer))
        return targets, constant

    def whole(self, log_weight: Floats) -> Target:
        """All parts as one target, for what does not decompose, such as the top k points."""
        known_weight, hidden_weight = np.split(self._weights(log_weight)[0], [self._program.size])
        extension = Extension(self._joint, hidden_weight) if self._joint else None
        origin = replace(self._origin, variables=[np.arange(self._program.size)])
        describer = PartDescriber(origin, part=0, program=self._program)
        return Target(self._program, known_weight, extension, describer)

    def join(self, points: list[Floats], n: int) -> Floats:
        """Points of `whole` from those of the parts. A point is a column."""
        if len(points) == 1:
            return points[0]
        joined = np.empty((self._program.size, n))
        for (variables, _), part in zip(self._parts, points, strict=True):
            joined[variables[: len(part)]] = part
        return joined

    def restore(self, points: Floats) -> Floats:
        """The values of the `known` variables at points of `whole`."""
        return self._change.old_points(points)

    def term_sizes(self, point: Floats) -> Floats:
        """For each `known` variable, the total size of the terms that `restore` adds up."""
        return times(abs(self._change.matrix), point) + np.abs(self._change.offset)

    def originals(self, part: int, variables: Ints) -> Ints:
        """For each of these variables of a part, a column of the model that moves with it."""
        moved = self._change.matrix[:, self._parts[part][0][variables]]
        columns: Ints = self.known[abs(moved).argmax(axis=0)]
        return columns

    def _weights(self, log_weight: Floats) -> tuple[Floats, float]:
        """The log weights of the reduced variables and then the hidden ones; and a constant."""
        weight, constant = self._projection.fold(log_weight)
        known = weight[self.known]
        hidden = weight[self._hidden]
        reduced_weight = np.concatenate([self._change.new_rates(known), hidden])
        at_origin = float(known @ self._change.offset + hidden @ self._hidden_origin)
        return reduced_weight, constant + at_origin

    def _program_of_part(self, variables: Ints, rows: Ints) -> Program:
        """A part's share of the program. Indices past the program's belong to the joint."""
        program = self._program
        if len(self._parts) == 1:
            return program
        return program.part(variables[variables < program.size], rows[rows < program.A.shape[0]])


def _refuse_continuous(model: Model, projection: Projection, over: Ints | None) -> None:
    """Raise ModelError if the samples would have to include a variable that is not an integer."""
    if over is not None:
        undetermined = over[~projection.known[over]].tolist()
        advice = "leave it out of `over`, or make it an integer"
    elif not len(without_helpers(model, np.flatnonzero(model.integer))):
        undetermined = [*projection.projected, *np.flatnonzero(projection.hidden)]
        advice = 'the model has no integer variable, so make some, as with cat="Integer" in PuLP'
    else:
        return
    if undetermined:
        name = shown_name(model, min(undetermined))
        raise ModelError(
            f"variable {name!r} is continuous and the integer variables do not pin it to a whole "
            f"number within ±2^50, so it cannot be sampled: {advice}"
        )
