"""Decide which variables are computed from which, so that none depends on itself.

Rules come from a modeller's relations (target = call), from gates, and from equalities. A rule is a
`Call`, which is an operation, or a `Form`: a sum of `linear` terms and of `tables`, each a function
of one choice's value. A *counting row* counts the choices that take given values.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from truedraw.model.definitions import Operation
from truedraw.presolve.determined import definitions
from truedraw.presolve.structure.forms import (
    INT_INFINITY,
    Bounded,
    Call,
    Form,
    Relation,
    in_interval,
    scaled,
)
from truedraw.program.program import Program

_MAX_ANCESTORS = 5000  # that are searched for a cycle, before one is assumed
_MAX_PIVOTS = 3  # variables that one equality is tried for


class Rules:
    """An acyclic set of rules, where a variable's *rule* computes it from its `parents`.

    `widths` has the number of values of each variable that may get a rule.
    """

    def __init__(self, widths: Mapping[int, int]) -> None:
        self.by_variable: dict[int, Form | Call] = {}
        self.parents: dict[int, set[int]] = {}
        self._widths = widths
        self._is_parent: set[int] = set()

    def add(self, variable: int, rule: Form | Call) -> bool:
        """Give a variable a rule. False if it has one already, or if this would close a cycle."""
        if variable in self.by_variable or variable not in self._widths:
            return False
        parents = set(rule.variables())
        if variable in parents:
            return False
        if variable in self._is_parent and self._may_depend_on(parents, variable):
            return False
        self.by_variable[variable] = rule
        self.parents[variable] = parents
        self._is_parent |= parents
        return True

    def add_relation(self, relation: Relation) -> bool:
        """Solve a relation for its target. False if the relation must still be checked."""
        target = relation.target
        if target.tables or len(target.linear) != 1:
            return False
        ((variable, a),) = target.linear.items()
        # a·variable + constant = call
        if abs(a) == 1:
            return self.add(
                variable, scaled(relation.call, factor=a, constant=-a * target.constant)
            )
        # The quotient is rounded, so the relation stays, to check that the division is exact.
        moved = scaled(relation.call, factor=1, constant=-target.constant)
        self.add(variable, Call(Operation.QUOTIENT, [moved, Form(constant=a)]))
        return False

    def add_equalities(
        self, rows: Iterable[Bounded], counting_rows: Sequence[Bounded]
    ) -> list[Bounded]:
        """Solve equalities for their widest variables, and return the rows that are left.

        An equality is not solved for a variable that shares a counting row with another of its
        variables, as the cells of a magic square do. Exchanging their values is the better move.
        """
        counts_of = defaultdict(set)
        for at, row in enumerate(counting_rows):
            for variable in row.form.tables:
                counts_of[variable].add(at)
        left = []
        for row in rows:
            pivots = self._pivots(row.form, counts_of) if row.low == row.high else ()
            if not any(self.add(variable, _solved(row, variable)) for variable in pivots):
                left.append(row)
        return left

    def _pivots(self, form: Form, counts_of: Mapping[int, set[int]]) -> Iterator[int]:
        """The variables that an equality may be solved for, best first.

        They have a coefficient of ±1 and no rule yet. `counts_of` has the counting rows that each
        variable is in.
        """
        widths = self._widths
        free = [v for v, a in form.linear.items() if abs(a) == 1 and v not in self.by_variable]
        # Variables in no counting row come first, and then the widest, and then the last.
        free.sort(key=lambda v: (v in counts_of, -widths[v], -v))
        binaries = [v for v in form.linear if widths[v] == 2]
        for variable in free[:_MAX_PIVOTS]:
            if widths[variable] == 2:
                a = form.linear[variable]
                # Among other binaries of its sign, it is a poor pivot: the value computed for it
                # would seldom be 0 or 1.
                if sum(form.linear[v] * a > 0 for v in binaries) > 1:
                    continue
            its_counts = counts_of.get(variable)
            others = (counts_of.get(v, ()) for v in form.variables() if v != variable)
            if not its_counts or all(its_counts.isdisjoint(theirs) for theirs in others):
                yield variable

    def _may_depend_on(self, parents: set[int], variable: int) -> bool:
        """Whether `variable` is an ancestor of `parents`. True also if the search is cut short."""
        seen = set(parents)
        waiting = list(parents)
        while waiting and len(seen) <= len(parents) + _MAX_ANCESTORS:
            new = self.parents.get(waiting.pop(), set()) - seen
            if variable in new:
                return True
            seen |= new
            waiting += new
        return bool(waiting)


def _solved(row: Bounded, variable: int) -> Form:
    """The variable's value by an equality in which its coefficient is ±1."""
    a = row.form.linear[variable]
    return Form({variable: 1}, a * row.low).add(row.form, -a)


def gates(program: Program) -> Iterator[tuple[int, list[Bounded]]]:
    """Each variable that inequalities pin to one value, and its *caps*, which bound it above."""
    rows = program.inequalities  # Gx ≤ h
    starts, columns = rows.G.indptr.tolist(), rows.G.indices.tolist()
    data = rows.G.data.astype(int).tolist()
    for variable, definition in definitions(program).items():
        if definition.is_gate:
            spans = (slice(starts[i], starts[i + 1]) for i in definition.rows)
            forms = (Form(dict(zip(columns[span], data[span], strict=True))) for span in spans)
            sides = zip(forms, rows.h[list(definition.rows)].tolist(), strict=True)
            caps = [
                Bounded(form, low=-INT_INFINITY, high=int(h))
                for form, h in sides
                if form.linear[variable] > 0
            ]
            yield variable, caps


def gate_rule(variable: int, upper: int, caps: Sequence[Bounded]) -> Call | None:
    """A gate's rule: the most that its caps allow, since its rows leave it no other value.

    None if a cap has lost the variable to a one-hot choice, or if the gate is not binary and a cap
    has a coefficient other than 1 for it.
    """
    if any(variable not in cap.form.linear for cap in caps):
        return None
    factors = [cap.form.linear[variable] for cap in caps]
    # Each cap says a·variable + excess ≤ 0, where `excess` is a form in the other variables.
    excesses = [
        Form({variable: -a}, -cap.high).add(cap.form) for a, cap in zip(factors, caps, strict=True)
    ]
    if upper == 1:
        # A binary is 1 if all its caps allow that.
        tests = [
            in_interval(excess, low=-INT_INFINITY, high=-a)
            for a, excess in zip(factors, excesses, strict=True)
        ]
        n_passed = Call(Operation.SUM, tests, parameters=[0] + [1] * len(tests))  # 0 + Σ 1·test
        return in_interval(n_passed, low=len(tests), high=len(tests))
    if set(factors) != {1}:
        return None
    # min(upper, −excess, …), written as a maximum.
    return scaled(Call(Operation.MAXIMUM, [*excesses, Form(constant=-upper)]), factor=-1)
