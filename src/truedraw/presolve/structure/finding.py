"""From rows, and any relations that a modeller has stated, to a network with the same points.

Each one-hot set of binaries becomes one *choice*. As many variables as possible then get a *rule*,
which computes them from others, and the rows that gave no rule become constraints.

A `Form` is a sum of linear terms and of *tables*, each a function of one choice's value. A
`Relation` says that a form, its `target`, equals a `Call`: an operation on other forms.
"""

from collections.abc import Iterator, Sequence, Set
from dataclasses import replace
from graphlib import TopologicalSorter

import numpy as np

from truedraw._limits import Limits
from truedraw.model.definitions import Operation
from truedraw.presolve.structure.cardinalities import find_cardinalities
from truedraw.presolve.structure.choices import OneHot, find_one_hots
from truedraw.presolve.structure.forms import INT_INFINITY, Bounded, Call, Form, Relation, domain_of
from truedraw.presolve.structure.groups import find_groups
from truedraw.presolve.structure.nodes import Nodes
from truedraw.presolve.structure.pigeonholes import headcounts, without_zero_differences
from truedraw.presolve.structure.rules import Rules, gate_rule, gates
from truedraw.presolve.structure.tours import place_rules
from truedraw.program.network import Network
from truedraw.program.program import Program


def find_network(
    program: Program, relations: Sequence[Relation], shown: Sequence[Form], limits: Limits
) -> Network:
    """The network of the program's points at which the relations hold.

    `shown` has the user's variables. Raises InfeasibleError if it notices that there is no point,
    and TooLargeError if a node's values could overflow.
    """
    upper = program.upper.astype(np.int64).tolist()
    rows = list(limits.checked(_rows(program)))
    # Replace each one-hot set of binaries by a single choice.
    one_hots = _one_hots(upper, rows, relations, shown, limits)
    variables = _Variables(upper, one_hots)
    rows = [Bounded(variables.form(row.form), row.low, row.high) for row in limits.checked(rows)]
    counting_rows = [row for row in rows if _counts_values(row.form)]

    # Decide which variables are computed: by relations first, then tours, gates and equalities.
    rules = Rules(variables.widths)
    relations = [variables.relation(relation) for relation in limits.checked(relations)]
    unsolved = []
    for relation in limits.checked(relations):
        if not rules.add_relation(relation):
            unsolved.append(relation)
    for place, call in place_rules(rows, counting_rows, variables.values, variables.widths):
        rules.add(place, call)
    for gate, upper_rows in limits.checked(gates(program)):
        upper_rows = [Bounded(variables.form(row.form), row.low, row.high) for row in upper_rows]
        if gate not in rules.by_variable and (rule := gate_rule(gate, upper[gate], upper_rows)):
            rules.add(gate, rule)
    rows = rules.add_equalities(limits.checked(rows), counting_rows)

    # Build the nodes. The relations and rows that gave no rule become constraints on them.
    unchecked = _unreferenced_steps(relations, unsolved, rows, rules)
    writer = _NodeWriter(variables, rules, unchecked, limits)
    for relation in limits.checked(unsolved):
        difference = writer.value(relation.call).add(writer.value(relation.target), -1)
        writer.nodes.require(difference, domain=((0, 0),))
    for row in limits.checked(rows):
        writer.nodes.require(writer.value(row.form), domain=((row.low, row.high),))
    outputs = [writer.node(variables.form(Form({j: 1}))) for j in limits.checked(range(len(upper)))]

    # Find the groups, and state what follows from them.
    cardinalities = find_cardinalities(writer.nodes.all, limits)
    groups = find_groups(writer.nodes.all, cardinalities, limits)
    nodes = without_zero_differences(writer.nodes.all, groups)
    implied = list(headcounts(nodes, cardinalities, limits))  # by the pigeonhole principle
    shown_variables = [j for form in shown if form.length == 1 for j in form.linear]
    choice_forms = [variables.as_linear_form(variable) for variable in writer.free]
    has_structure = bool(relations or one_hots or groups)
    return Network(
        nodes=[*nodes, *implied],
        outputs=outputs,
        groups=groups,
        shown=shown_variables,
        spellings=choice_forms,
        implied=len(implied),
        has_structure=has_structure,
    )


def _rows(program: Program) -> Iterator[Bounded]:
    """The program's rows, as bounded forms."""
    A = program.A
    starts, columns, data = A.indptr.tolist(), A.indices.tolist(), A.data.astype(np.int64).tolist()
    finite_sides = np.clip([program.row_lower, program.row_upper], -INT_INFINITY, INT_INFINITY)
    sides = finite_sides.astype(np.int64).T.tolist()
    for start, end, (low, high) in zip(starts, starts[1:], sides, strict=False):
        yield Bounded(Form(dict(zip(columns[start:end], data[start:end], strict=True))), low, high)


def _one_hots(
    upper: list[int],
    rows: list[Bounded],
    relations: Sequence[Relation],
    shown: Sequence[Form],
    limits: Limits,
) -> list[OneHot]:
    """The choices, labelled where possible by a form that the model has over their binaries."""
    targets = [relation.target for relation in relations]
    defined = {j for target in targets if target.length == 1 for j in target.linear}
    binaries = {j for j, high in enumerate(upper) if high == 1}
    arguments = {  # by identity, since relations share them
        id(argument): argument
        for relation in relations
        for argument in relation.call.arguments
        if isinstance(argument, Form)
    }
    equalities = [row.form for row in rows if row.low == row.high]
    numberings = [*targets, *shown, *equalities, *arguments.values()]
    return find_one_hots(rows, binaries, defined, numberings, limits)


def _unreferenced_steps(
    relations: list[Relation], unsolved: list[Relation], rows: list[Bounded], rules: Rules
) -> set[int]:
    """The variables that a relation defines by `Operation.STEPS`, and that nothing else mentions.

    Such a variable is the number of steps from a stop to the root of a circuit. The circuit keeps
    them in range, so they need computing only for a finished point.
    """
    solved = set(relations).difference(unsolved)
    steps = {v for x in solved if x.call.operation == Operation.STEPS for v in x.target.linear}
    if not steps:
        return steps
    steps = steps.difference(*rules.parents.values(), *(row.form.variables() for row in rows))
    for relation in unsolved:
        steps = steps.difference(relation.target.variables(), relation.call.variables())
    return steps


def _counts_values(form: Form) -> bool:
    """Whether a form tests several choices, each for a single value."""
    return len(form.tables) > 1 and all(len(table) == 1 for table in form.tables.values())


class _Variables:
    """The program's variables, but with a new one, numbered past them, for each one-hot.

    `values` has each new choice's values. `domains`, `widths` (numbers of values) and `position` (a
    sort key) cover the new choices and the variables that are in no one-hot.
    """

    def __init__(self, upper: list[int], one_hots: list[OneHot]) -> None:
        numbered = dict(enumerate(one_hots, len(upper)))
        self._one_hots = numbered
        self.values = {choice: sorted(one_hot.values) for choice, one_hot in numbered.items()}
        self._options = {
            j: (choice, label)
            for choice, one_hot in numbered.items()
            for j, label in one_hot.labels.items()
        }
        plain = {j: ((0, high),) for j, high in enumerate(upper) if j not in self._options}
        self.domains = plain | {choice: domain_of(values) for choice, values in self.values.items()}
        self.widths = {j: upper[j] + 1 for j in plain}
        self.widths |= {choice: len(values) for choice, values in self.values.items()}
        # A choice stands where its first binary did, so that neighbours stay neighbours.
        self.position = {j: j for j in plain}
        self.position |= {choice: min(one_hot.labels) for choice, one_hot in numbered.items()}
        self._arguments: dict[int, list[Form | Call]] = {}
        self._calls: dict[Call, Call] = {}

    def form(self, original: Form) -> Form:
        """A form over the program's variables, with its one-hot binaries as tables of choices."""
        form = Form(constant=original.constant)
        for j, a in original.linear.items():
            if option := self._options.get(j):
                choice, label = option
                form.tables.setdefault(choice, {})[label] = a
            else:
                form.linear[j] = a
        for choice in [c for c, table in form.tables.items() if len(table) > 1]:
            self._make_linear(form, choice)
        return form

    def as_linear_form(self, variable: int) -> tuple[dict[int, int], int]:
        """A variable's value as terms in the program's variables, and a constant."""
        if (one_hot := self._one_hots.get(variable)) is None:
            return {variable: 1}, 0
        # The value when all binaries are 0. If that cannot happen, −1 stands in, as it is no label.
        otherwise = -1 if one_hot.none is None else one_hot.none
        return {j: label - otherwise for j, label in one_hot.labels.items()}, otherwise

    def relation(self, original: Relation) -> Relation:
        """A relation over the new variables, with a linear target where possible."""
        target = self.form(original.target)
        for choice in list(target.tables):
            self._make_linear(target, choice)
        return Relation(target, self._call(original.call))

    def _call(self, original: Call) -> Call:
        """A call over the new variables.

        Arguments that were shared stay shared, as a circuit's successors and a table's rows are.
        """
        if original not in self._calls:
            key = id(original.arguments)
            if key not in self._arguments:
                self._arguments[key] = [
                    self.form(x) if isinstance(x, Form) else self._call(x)
                    for x in original.arguments
                ]
            self._calls[original] = replace(original, arguments=self._arguments[key])
        return self._calls[original]

    def _make_linear(self, form: Form, choice: int) -> None:
        """Replace the choice's table by a linear term, if it is an affine function of the value."""
        table = form.tables[choice]
        first, second, *others = self.values[choice]
        if len(table) < len(others) + 1:
            return  # it is 0 at two values, so it has no slope
        start = table.get(first, 0)
        slope = (table.get(second, 0) - start) // (second - first)
        if all(table.get(v, 0) == start + slope * (v - first) for v in (second, *others)):
            del form.tables[choice]
            form.add(Form({choice: slope}, start - slope * first))


class _NodeWriter:
    """Gives each variable its value in terms of nodes: a choice, or what its rule computes.

    `free` has the variables with no rule, which become the choices. A computed variable is required
    to lie in its domain, unless it is among the `unchecked`.
    """

    def __init__(
        self, variables: _Variables, rules: Rules, unchecked: Set[int], limits: Limits
    ) -> None:
        self.nodes = Nodes()
        self._values: dict[int, Form] = {}
        self._arguments: dict[int, list[int]] = {}
        self._calls: dict[Call, Form] = {}
        self.free = sorted(
            variables.domains.keys() - rules.by_variable.keys(), key=variables.position.__getitem__
        )
        for variable in limits.checked(self.free):
            self._values[variable] = Form({self.nodes.choice(variables.domains[variable]): 1})
        parents = {variable: sorted(its_parents) for variable, its_parents in rules.parents.items()}
        for variable in limits.checked(TopologicalSorter(parents).static_order()):
            if rule := rules.by_variable.get(variable):
                value = self._values[variable] = self._value_of_rule(variable, rule, variables)
                if variable not in unchecked:
                    self.nodes.require(value, variables.domains[variable])

    def node(self, form: Form) -> int:
        """The index of the node that has this form's value."""
        return self.nodes.node_for(self.value(form))

    def value(self, expression: Form | Call) -> Form:
        """A form or call over the variables, as a new form over the nodes."""
        if isinstance(expression, Form):
            return self._value_of_form(expression)
        if expression not in self._calls:
            self._calls[expression] = self._value_of_call(expression)
        return self._calls[expression].times(1)  # a copy, since callers add to it

    def _value_of_call(self, call: Call) -> Form:
        if call.operation not in (Operation.SUBTOURS, Operation.STEPS):
            forms = [self.value(argument) for argument in call.arguments]
            return self.nodes.call(call.operation, forms, call.parameters)
        key = id(call.arguments)  # which every stop of a circuit shares
        if key not in self._arguments:
            self._arguments[key] = [self.nodes.node_for(self.value(x)) for x in call.arguments]
        return self.nodes.operation(call.operation, self._arguments[key], call.parameters)

    def _value_of_rule(self, variable: int, rule: Form | Call, variables: _Variables) -> Form:
        """A computed variable's value. A short one is inlined, and a longer one gets a node."""
        value = self.value(rule)
        is_shifted_node = not value.tables and [abs(a) for a in value.linear.values()] == [1]
        is_literal = not value.linear and [len(table) for table in value.tables.values()] == [1]
        if is_shifted_node or (is_literal and variable not in variables.values):
            return value
        return Form({self.nodes.node_for(value): 1})

    def _value_of_form(self, form: Form) -> Form:
        result = Form(constant=form.constant)
        for variable, a in form.linear.items():
            result.add(self._values[variable], a)
        for variable, table in form.tables.items():
            meaning = self._values[variable]
            # A choice's value is always ±node + constant: `_value_of_rule` inlines no literal for
            # one.
            ((node, sign),) = meaning.linear.items()
            result.add_table(node, {sign * (v - meaning.constant): a for v, a in table.items()})
        return result
