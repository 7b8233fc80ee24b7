"""Carry a modeller's definitions through presolve, to the parts that they belong to."""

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
from truedraw.model.definitions import Definitions, Operation
from truedraw.model.logic.linear import Linear
from truedraw.presolve.hidden import Projection
from truedraw.presolve.integers import integer_form
from truedraw.presolve.structure.finding import find_network
from truedraw.presolve.structure.forms import FAR, Call, Form, Relation
from truedraw.presolve.structure.nodes import TooLargeError
from truedraw.program.network import Network
from truedraw.program.program import Program, Substitution


@dataclass(frozen=True, eq=False)
class _Stated:
    """Relations and further rows that have the same points as a part's program."""

    relations: Sequence[Relation]
    rows: Program | None  # None for those of the program


@dataclass(eq=False)
class Origin:
    """How presolve came from a model to its parts.

    The known columns are `change` of the parts' `variables`, and lie between `lower` and `upper`.
    """

    model: Model
    projection: Projection
    lower: Floats
    upper: Floats
    change: Substitution
    variables: Sequence[Ints]
    _stated: list[_Stated] | None = field(default=None, init=False)

    @property
    def definitions(self) -> Definitions | None:
        return self.model.definitions if self.projection.known.all() else None

    def stated(self, part: int, limits: Limits) -> _Stated:
        definitions = self.definitions
        if self._stated is None:
            model = self.model
            sides, bounds = [model.row_lower, model.row_upper], [model.lower, model.upper]
            if definitions and definitions.hold_for(model.A, np.array(sides), np.array(bounds)):
                self._stated = self._distributed(definitions, limits)
            else:
                self._stated = [_Stated([], None)] * len(self.variables)
        return self._stated[part]

    def shown(self, part: int) -> list[Form]:
        """The user's variables that depend on this part alone."""
        known = np.flatnonzero(self.projection.known).tolist()
        is_own = np.array([self.model.names[j] not in self.model.helpers for j in known])
        matrix = self.change.matrix[:, self.variables[part]]
        inside = np.diff(matrix.indptr)
        is_own &= (inside > 0) & (inside == np.diff(self.change.matrix.indptr))
        return _forms(matrix[np.flatnonzero(is_own)], self.change.offset[is_own])

    def optimum(self, part: int) -> Floats | None:
        """None too where presolve has changed to variables that copy none of the model's."""
        if not isinstance(self.model, CappedModel) or (point := self.model.optimum) is None:
            return None
        if ((point < self.lower) | (point > self.upper))[self.projection.known].any():
            return None  # `given` has ruled it out
        matrix = self.change.matrix
        copies = np.flatnonzero(np.diff(matrix.indptr) == 1)
        entries = matrix.indptr[copies]
        moved = point[self.projection.known] - self.change.offset
        values = np.full(matrix.shape[1], np.nan)
        values[matrix.indices[entries]] = moved[copies] / matrix.data[entries]
        own = values[self.variables[part]]
        return None if np.isnan(own).any() else own

    def _distributed(self, definitions: Definitions, limits: Limits) -> list[_Stated]:
        """A part keeps its program's rows if a relation or a row reaches beyond it."""
        part_of = np.zeros(len(self.change.upper), dtype=int)
        position = np.zeros_like(part_of)
        for part, own in enumerate(self.variables):
            part_of[own] = part
            position[own] = np.arange(len(own))
        translator = _Translator(self.change, part_of.tolist(), position.tolist())
        entangled: set[int] = set()
        relations = defaultdict(list)
        for each in limits.checked(definitions.all):
            is_single = isinstance(each.target, Linear)
            expressions = [each.target] if isinstance(each.target, Linear) else each.target
            targets, parts = translator.forms(expressions)
            arguments, further_parts = translator.shared_forms(each.arguments)
            parts |= further_parts
            if len(parts) > 1:
                entangled |= parts
            else:
                call = Call(each.operation, arguments, each.parameters)
                relations[min(parts, default=None)].extend(
                    [Relation(targets[0], call)] if is_single else _by_position(targets, call)
                )
        _check_constant(relations[None], limits)

        plain = self._plain_rows(definitions, limits)
        starts = plain.A.indptr[:-1]
        owners = part_of[plain.A.indices]
        first = owners[starts]
        is_mixed = np.repeat(first, np.diff(plain.A.indptr)) != owners
        entangled.update(owners[is_mixed].tolist())
        entangled.update(np.repeat(first, np.diff(plain.A.indptr))[is_mixed].tolist())
        order = np.argsort(first, kind="stable")
        rows = np.split(order, first[order].searchsorted(np.arange(1, len(self.variables))))
        return [
            _Stated(relations[part], None if part in entangled else plain.part(own, rows[part]))
            for part, own in enumerate(limits.checked(self.variables))
        ]

    def _plain_rows(self, definitions: Definitions, limits: Limits) -> Program:
        """The model's rows but for the implied ones, and its columns' bounds, after the change."""
        is_plain = self.projection.untouched.copy()
        is_plain[definitions.implied_rows] = False
        projection = replace(self.projection, untouched=is_plain)
        form = integer_form(Reading(self.model, limits), projection, self.lower, self.upper, limits)
        change = replace(self.change, offset=self.change.offset - form.origin)
        return Program.from_compiled(kernels.tidy(form.relaxed.rewritten(change).compiled()))


@dataclass(frozen=True, eq=False)
class PartDescriber:
    origin: Origin
    part: int
    program: Program

    @property
    def has_helpers(self) -> bool:
        return bool(self.origin.model.helpers)

    def network(self, limits: Limits) -> Network | None:
        with suppress(TooLargeError):
            stated = self.origin.stated(self.part, limits)
            shown = self.origin.shown(self.part)
            return find_network(stated.rows or self.program, stated.relations, shown, limits)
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
        """And those parts. The forms mean nothing if there are several."""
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
        """The same list gives the same list."""
        if id(expressions) not in self._shared:
            self._shared[id(expressions)] = self.forms(expressions)
        return self._shared[id(expressions)]


def _by_position(literals: Sequence[Form], call: Call) -> list[Relation]:
    tests = (Call(Operation.MEMBER, [call], [at, at]) for at in range(len(literals)))
    return list(map(Relation, literals, tests))


def _forms(matrix: "csr_array[np.float64]", offsets: Floats) -> list[Form]:
    starts, columns = matrix.indptr.tolist(), matrix.indices.tolist()
    data = matrix.data.astype(np.int64).tolist()
    return [
        Form(dict(zip(columns[start:end], data[start:end], strict=True)), int(offset))
        for start, end, offset in zip(starts, starts[1:], offsets.tolist(), strict=False)
    ]


def _check_constant(relations: Sequence[Relation], limits: Limits) -> None:
    """InfeasibleError unless these relations, whose variables are all fixed, hold."""
    if not relations:
        return
    nothing = Program(csr_array((0, 0)), np.zeros(0), np.zeros(0), np.zeros(0))
    network = find_network(nothing, relations, [], limits)
    if not len(kernels.DomainSearch(network.kernel).solutions(1, FAR)[0]):
        raise InfeasibleError
