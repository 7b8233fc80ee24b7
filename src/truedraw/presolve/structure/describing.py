"""Carry a modeller's definitions through presolve, to the parts that they belong to.

A *definition*, such as y = max(a, b), is what a modelling library stated before it was flattened
into rows. Here each becomes a `Relation` between `Form`s, which are sums of terms in one part's
variables. Those relations, and the rows that they do not imply, then give the part's network.
A *helper* is an auxiliary variable of the flattening, which the user does not see.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.sparse import csr_array

from truedraw._core import kernels
from truedraw._errors import InfeasibleError
from truedraw._limits import Limits
from truedraw.backends.reading import CappedModel, Reading
from truedraw.model import Floats, Ints, Model
from truedraw.model.definitions import Definitions
from truedraw.model.logic.linear import Linear
from truedraw.presolve.hidden import Projection
from truedraw.presolve.integers import integer_form
from truedraw.presolve.structure.finding import find_network
from truedraw.presolve.structure.forms import INT_INFINITY, Call, Form, Relation, in_interval
from truedraw.presolve.structure.nodes import TooLargeError
from truedraw.program.network import Network
from truedraw.program.program import Program, Substitution


@dataclass(frozen=True, eq=False)
class _Description:
    """Relations and further rows that have the same points as a part's program."""

    relations: Sequence[Relation]
    rows: Program | None  # None for those of the program


@dataclass(eq=False)
class Origin:
    """How presolve came from a model to its parts.

    `variables` lists each part's reduced variables. `change` gives the model's known columns from
    those, and the columns lie between `lower` and `upper`.
    """

    model: Model
    projection: Projection
    lower: Floats
    upper: Floats
    change: Substitution
    variables: Sequence[Ints]
    _descriptions: list[_Description] | None = field(default=None, init=False)

    @property
    def definitions(self) -> Definitions | None:
        """The modeller's definitions. They are used only if every variable is known."""
        return self.model.definitions if self.projection.known.all() else None

    def description(self, part: int, limits: Limits) -> _Description:
        """A part's relations and rows. The first call works them out for all parts."""
        definitions = self.definitions
        if self._descriptions is None:
            # The definitions are void if the model was loosened or rewritten after they were made.
            model = self.model
            sides, bounds = [model.row_lower, model.row_upper], [model.lower, model.upper]
            if definitions and definitions.hold_for(model.A, np.array(sides), np.array(bounds)):
                self._descriptions = self._describe_parts(definitions, limits)
            else:
                self._descriptions = [_Description(relations=[], rows=None)] * len(self.variables)
        return self._descriptions[part]

    def shown(self, part: int) -> list[Form]:
        """The user's variables that depend on this part alone, as forms in its variables."""
        known = np.flatnonzero(self.projection.known).tolist()
        is_shown = np.array([self.model.names[j] not in self.model.helpers for j in known])
        matrix = self.change.matrix[:, self.variables[part]]
        terms_in_part = np.diff(matrix.indptr)
        is_shown &= (terms_in_part > 0) & (terms_in_part == np.diff(self.change.matrix.indptr))
        return _forms(matrix[np.flatnonzero(is_shown)], self.change.offset[is_shown])

    def optimum(self, part: int) -> Floats | None:
        """The part's point at the model's optimum, or None if no optimum is at hand.

        Only a `CappedModel`, which the option `within` makes, carries its optimum. The result is
        None too where presolve has changed to variables that copy none of the model's.
        """
        if not isinstance(self.model, CappedModel) or (point := self.model.optimum) is None:
            return None
        if ((point < self.lower) | (point > self.upper))[self.projection.known].any():
            return None  # the bounds have been narrowed since, as by the option `given`
        matrix = self.change.matrix
        # Invert the change through the columns that depend on a single reduced variable.
        copies = np.flatnonzero(np.diff(matrix.indptr) == 1)
        entries = matrix.indptr[copies]
        moved = point[self.projection.known] - self.change.offset
        values = np.full(matrix.shape[1], np.nan)
        values[matrix.indices[entries]] = moved[copies] / matrix.data[entries]
        part_values = values[self.variables[part]]
        return None if np.isnan(part_values).any() else part_values

    def _describe_parts(self, definitions: Definitions, limits: Limits) -> list[_Description]:
        """Each part's relations, with the rows that those do not imply.

        A part is *entangled* if a relation or a row reaches beyond it, and then keeps its program's
        rows.
        """
        part_of = np.zeros(len(self.change.upper), dtype=int)
        position = np.zeros_like(part_of)
        for part, variables in enumerate(self.variables):
            part_of[variables] = part
            position[variables] = np.arange(len(variables))
        translator = _Translator(self.change, part_of.tolist(), position.tolist())
        entangled: set[int] = set()
        relations = defaultdict(list)  # by part, and under None if all their variables are fixed
        for definition in limits.checked(definitions.all):
            is_single = isinstance(definition.target, Linear)
            expressions = (
                [definition.target] if isinstance(definition.target, Linear) else definition.target
            )
            targets, parts = translator.forms(expressions)
            arguments, further_parts = translator.shared_forms(definition.arguments)
            parts |= further_parts
            if len(parts) > 1:
                entangled |= parts
            else:
                call = Call(definition.operation, arguments, definition.parameters)
                relations[min(parts, default=None)].extend(
                    [Relation(targets[0], call)] if is_single else _one_hot_relations(targets, call)
                )
        _check_fixed_relations(relations[None], limits)

        unimplied = self._unimplied_rows(definitions, limits)
        starts = unimplied.A.indptr[:-1]
        entry_part = part_of[unimplied.A.indices]
        row_part = entry_part[starts]  # a row goes with its first variable
        row_part_by_entry = np.repeat(row_part, np.diff(unimplied.A.indptr))
        is_mixed = row_part_by_entry != entry_part
        entangled.update(entry_part[is_mixed].tolist())
        entangled.update(row_part_by_entry[is_mixed].tolist())
        order = np.argsort(row_part, kind="stable")
        rows = np.split(order, row_part[order].searchsorted(np.arange(1, len(self.variables))))
        return [
            _Description(
                relations[part],
                None if part in entangled else unimplied.part(variables, rows[part]),
            )
            for part, variables in enumerate(limits.checked(self.variables))
        ]

    def _unimplied_rows(self, definitions: Definitions, limits: Limits) -> Program:
        """The rows that the definitions do not imply, and the bounds, in the reduced variables."""
        is_unimplied = self.projection.untouched.copy()
        is_unimplied[definitions.implied_rows] = False
        projection = replace(self.projection, untouched=is_unimplied)
        form = integer_form(Reading(self.model, limits), projection, self.lower, self.upper, limits)
        change = replace(self.change, offset=self.change.offset - form.origin)
        return Program.from_compiled(kernels.tidy(form.relaxed.rewritten(change).compiled()))


@dataclass(frozen=True, eq=False)
class PartDescriber:
    """The `Describer` of one part: it finds the part's network when asked."""

    origin: Origin
    part: int
    program: Program

    @property
    def has_helpers(self) -> bool:
        return bool(self.origin.model.helpers)

    def network(self, limits: Limits) -> Network | None:
        """The part's network, or None if its values could overflow."""
        with suppress(TooLargeError):
            description = self.origin.description(self.part, limits)
            shown = self.origin.shown(self.part)
            return find_network(
                description.rows or self.program, description.relations, shown, limits
            )
        return None

    def optimum(self) -> Floats | None:
        return self.origin.optimum(self.part)


class _Translator:
    """Writes expressions in the model's columns as forms in the variables of their parts."""

    def __init__(self, change: Substitution, part_of: list[int], position: list[int]) -> None:
        self._columns = _forms(change.matrix, change.offset)
        self._part_of = part_of
        self._position = position
        self._shared: dict[int, tuple[list[Form], set[int]]] = {}

    def forms(self, expressions: Iterable[Linear]) -> tuple[list[Form], set[int]]:
        """The forms, and the parts that they mention. They mean nothing if there are several."""
        forms = []
        parts: set[int] = set()
        for expression in expressions:
            form = Form(constant=int(expression.constant))
            for j, a in expression.terms.items():
                form.add(self._columns[j], int(a))
            parts.update(self._part_of[j] for j in form.linear)
            forms.append(
                Form({self._position[j]: a for j, a in form.linear.items()}, form.constant)
            )
        return forms, parts

    def shared_forms(self, expressions: Sequence[Linear]) -> tuple[list[Form], set[int]]:
        """As `forms`, but cached by identity, so that arguments that were shared stay shared."""
        if id(expressions) not in self._shared:
            self._shared[id(expressions)] = self.forms(expressions)
        return self._shared[id(expressions)]


def _one_hot_relations(literals: Sequence[Form], call: Call) -> list[Relation]:
    """For each position k, the relation literals[k] = [call = k]."""
    tests = (in_interval(call, at, at) for at in range(len(literals)))
    return list(map(Relation, literals, tests))


def _forms(matrix: "csr_array[np.float64]", offsets: Floats) -> list[Form]:
    """A form for each row of matrix·y + offsets."""
    starts, columns = matrix.indptr.tolist(), matrix.indices.tolist()
    data = matrix.data.astype(np.int64).tolist()
    return [
        Form(dict(zip(columns[start:end], data[start:end], strict=True)), int(offset))
        for start, end, offset in zip(starts, starts[1:], offsets.tolist(), strict=False)
    ]


def _check_fixed_relations(relations: Sequence[Relation], limits: Limits) -> None:
    """InfeasibleError unless these relations, whose variables are all fixed, hold."""
    if not relations:
        return
    empty_program = Program(csr_array((0, 0)), np.zeros(0), np.zeros(0), np.zeros(0))
    network = find_network(empty_program, relations, shown=[], limits=limits)
    solutions = kernels.DomainSearch(network.kernel).solutions(most=1, until=INT_INFINITY)[0]
    if not len(solutions):
        raise InfeasibleError
