"""Build a network's nodes from forms, sharing common subexpressions.

A `Form` is a constant, plus `linear` terms, plus `tables`: functions of one node's value, which are
0 where they have no entry. A node is a choice or an operation on earlier nodes, and its *domain* is
a set of closed intervals. A constraint is stated by narrowing a domain.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain

from truedraw._errors import InfeasibleError
from truedraw.model.definitions import Operation
from truedraw.presolve.structure.forms import (
    INT_INFINITY,
    Form,
    add_to,
    domain_of,
    intersection,
    preimage,
)
from truedraw.program.network import Domain, Node

_MAX_LITERAL_RANGE = 1024  # on a node with a wider range, "has this value" gets a node of its own


class TooLargeError(ArithmeticError):
    """A node's values could overflow the kernels' integers."""


class Nodes:
    """The nodes of a network as it is built. Equal computed nodes are stored once.

    The variables of the forms here are indices into `all`. A *literal* is [node = value], which is
    1 or 0. A domain may narrow at any time, but not widen.
    """

    def __init__(self) -> None:
        self.all: list[Node] = []
        self._node_by_key: dict[tuple[object, ...], int] = {}

    def choice(self, domain: Domain) -> int:
        """Add a choice, and return its index."""
        self.all.append(Node(Operation.CHOICE, domain))
        return len(self.all) - 1

    def call(self, operation: Operation, forms: Sequence[Form], parameters: Sequence[int]) -> Form:
        """The form of an operation on forms. Sums and simple tests need no node of their own."""
        if operation == Operation.SUM:
            # The parameters are a constant, and then a factor for each form.
            total = Form(constant=parameters[0])
            for form, factor in zip(forms, parameters[1:], strict=True):
                total.add(form, factor)
            return total
        if operation == Operation.MEMBER:
            # The parameters are the ends of the intervals to test for.
            intervals = tuple(zip(parameters[::2], parameters[1::2], strict=True))
            return self._interval_test(forms[0], intervals)
        return self.operation(operation, [self.node_for(form) for form in forms], parameters)

    def operation(
        self, operation: Operation, arguments: Sequence[int], parameters: Sequence[int]
    ) -> Form:
        """The form of a single node, which applies an operation to other nodes."""
        bounds = _result_bounds(operation, [self.all[k] for k in arguments], parameters)
        terms = tuple((k, 1) for k in arguments)
        can_fail = operation == Operation.TABLE  # it gives −1 if no row of the table matches
        node = Node(
            operation,
            domain=(bounds,),
            arguments=terms,
            parameters=tuple(parameters),
            is_constraint=can_fail,
        )
        return Form({self._interned(node): 1})

    def node_for(self, form: Form) -> int:
        """The node that has the form's value."""
        form = self._simplified(form)
        if not form.constant and not form.tables and list(form.linear.values()) == [1]:
            return next(iter(form.linear))
        return self._sum(form)

    def require(self, form: Form, domain: Domain) -> None:
        """Constrain a form to a domain, by narrowing its only node, or else the node of its sum."""
        form = self._simplified(form)
        if form.length == 1 and form.tables:
            ((k, table),) = form.tables.items()
            barred = {a for a in (0, *table.values()) if not _contains(domain, form.constant + a)}
            if barred:
                allowed = (v for v in self.all[k].values() if table.get(v, 0) not in barred)
                self._narrow(k, domain_of(allowed))
        elif form.length == 1:
            ((k, a),) = form.linear.items()
            self._narrow(k, preimage(domain, a, form.constant))
        else:
            node = self._sum(Form(form.linear, constant=0, tables=form.tables))
            self._narrow(node, preimage(domain, 1, form.constant))

    def _narrow(self, k: int, domain: Domain) -> None:
        node = self.all[k]
        narrowed = intersection(node.domain, domain)
        if not narrowed:
            raise InfeasibleError
        if narrowed != node.domain:
            is_computed = node.operation != Operation.CHOICE
            self.all[k] = node._replace(domain=narrowed, is_constraint=is_computed)

    def _interned(self, node: Node) -> int:
        """The index of the node that computes the same, which is added if there is none yet."""
        if max(-node.lower, node.upper) >= INT_INFINITY // 2:
            raise TooLargeError
        key = node.operation, node.arguments, node.literals, node.parameters
        if key not in self._node_by_key:
            self._node_by_key[key] = len(self.all)
            self.all.append(node)
        return self._node_by_key[key]

    def _sum(self, form: Form) -> int:
        """The node for a simplified form. A two-valued choice enters it as a literal."""
        constant = form.constant
        arguments = []
        literals = []
        for k, a in form.linear.items():
            node = self.all[k]
            if node.operation == Operation.CHOICE and node.upper - node.lower == 1:
                constant += a * node.lower
                literals.append((k, node.upper, a))
            else:
                arguments.append((k, a))
        for k, table in form.tables.items():
            if len(table) == 1:
                literals += [(k, value, a) for value, a in table.items()]
            else:
                arguments.append((self._lookup(k, table), 1))
        arguments = list(_merged(arguments).items())
        ends = [sorted((a * self.all[k].lower, a * self.all[k].upper)) for k, a in arguments]
        low = constant + sum(end[0] for end in ends) + sum(a for _, _, a in literals if a < 0)
        high = constant + sum(end[1] for end in ends) + sum(a for _, _, a in literals if a > 0)
        if sum(map(abs, chain(*ends))) >= INT_INFINITY:
            raise TooLargeError
        total = Node(
            Operation.SUM,
            domain=((low, high),),
            arguments=tuple(sorted(arguments)),
            literals=tuple(sorted(literals)),
            parameters=(constant,),
        )
        return self._interned(total)

    def _lookup(self, k: int, table: dict[int, int]) -> int:
        """The node that applies a table to node k."""
        node = self.all[k]
        results = [table.get(value, 0) for value in range(node.lower, node.upper + 1)]
        (lookup,) = self.operation(Operation.LOOKUP, [k], [node.lower, *results]).linear
        return lookup

    def _interval_test(self, form: Form, intervals: Domain) -> Form:
        """The form that is 1 where `form` lies in one of the intervals, and otherwise 0."""
        form = self._simplified(form)
        k = self.node_for(Form(form.linear, constant=0, tables=form.tables))
        intervals = preimage(intervals, 1, form.constant)
        if form.length == 1 and form.tables:
            ((k, table),) = form.tables.items()
            values = self.all[k].values()
            return Form(tables={k: {v: 1 for v in values if _contains(intervals, table.get(v, 0))}})
        if form.length == 1:
            ((k, a),) = form.linear.items()
            intervals = preimage(intervals, a, 0)
        return self._node_interval_test(k, intervals)

    def _node_interval_test(self, k: int, intervals: Domain) -> Form:
        """As `_interval_test`, for node k: a constant or a literal if possible, or a new node."""
        node = self.all[k]
        inside = intersection(((node.lower, node.upper),), intervals)
        if not inside or inside == ((node.lower, node.upper),):
            return Form(constant=int(bool(inside)))
        if node.upper - node.lower < _MAX_LITERAL_RANGE or node.operation == Operation.TABLE:
            values = intersection(node.domain, inside)
            count = sum(high - low + 1 for low, high in values)
            if count == 1:
                return Form(tables={k: {values[0][0]: 1}})
            if count == node.size - 1:
                missing = next(value for value in node.values() if not _contains(values, value))
                return Form(constant=1, tables={k: {missing: -1}})
        return self.operation(Operation.MEMBER, [k], list(chain(*inside)))

    def _simplified(self, form: Form) -> Form:
        """An equal form with one term for each node: linear or a single literal, if possible."""
        form = self._with_intervals_merged(form)
        result = Form(dict(form.linear), form.constant)
        for k, table in form.tables.items():
            node = self.all[k]
            if len(table) == 1 and k not in result.linear and node.upper - node.lower > 1:
                result.tables[k] = table
                continue
            slope = result.linear.pop(k, 0)
            result.add(_shortest_form(k, {v: slope * v + table.get(v, 0) for v in node.values()}))
        return result

    def _with_intervals_merged(self, form: Form) -> Form:
        """The form with each [x ≥ a] − [x ≥ b] as the one test [a ≤ x < b].

        Such a difference is how rows say "x equals a".
        """
        tests = defaultdict(list)
        for k in form.linear:
            node = self.all[k]
            if node.operation == Operation.MEMBER:
                tests[node.arguments[0][0]].append(k)
        for tested, members in tests.items():
            if len(members) != 2 or form.linear[members[0]] != -form.linear[members[1]]:
                continue
            wider, narrower = sorted(members, key=lambda k: self.all[k].parameters)
            outer, inner = self.all[wider].parameters, self.all[narrower].parameters
            if len(outer) == len(inner) == 2 and outer[1] == inner[1]:
                between = self._node_interval_test(tested, ((outer[0], inner[0] - 1),))
                change = between.add(Form({wider: -1, narrower: 1}))
                form = form.times(1).add(change, form.linear[wider])
        return form


def _shortest_form(k: int, results: dict[int, int]) -> Form:
    """The shortest form that has these results for the values of node k.

    It is a constant, an affine function, or a table of the differences from the commonest result.
    """
    (first, at_first), *others = results.items()
    if not others:
        return Form(constant=at_first)
    slope = (others[0][1] - at_first) // (others[0][0] - first)
    if all(result == at_first + slope * (value - first) for value, result in others):
        return Form({k: slope} if slope else {}, at_first - slope * first)
    usual = Counter(results.values()).most_common(1)[0][0]
    table = {value: result - usual for value, result in results.items() if result != usual}
    return Form(constant=usual, tables={k: table})


def _merged(terms: Iterable[tuple[int, int]]) -> dict[int, int]:
    merged: dict[int, int] = {}
    for k, a in terms:
        add_to(merged, k, a)
    return merged


def _contains(domain: Domain, value: int) -> bool:
    return any(low <= value <= high for low, high in domain)


def _result_bounds(
    operation: Operation, x: Sequence[Node], parameters: Sequence[int]
) -> tuple[int, int]:
    """The least and the most that an operation can give, within the bounds of its arguments `x`."""
    max_abs_first = max(-x[0].lower, x[0].upper)
    match operation:
        case Operation.LOOKUP:
            return min(parameters[1:]), max(parameters[1:])
        case Operation.PRODUCT:
            corners = [a * b for a in (x[0].lower, x[0].upper) for b in (x[1].lower, x[1].upper)]
            return min(corners), max(corners)
        case Operation.QUOTIENT if x[1].lower > 0:
            ends = (x[0].lower, x[0].upper)
            corners = [_truncated_quotient(a, b) for a in ends for b in (x[1].lower, x[1].upper)]
            return min(corners), max(corners)
        case Operation.QUOTIENT:
            return -max_abs_first, max_abs_first
        case Operation.REMAINDER:
            most = max(-x[1].lower, x[1].upper, 1) - 1
            return max(min(x[0].lower, 0), -most), min(max(x[0].upper, 0), most)
        case Operation.ABSOLUTE:
            return max(x[0].lower, -x[0].upper, 0), max_abs_first
        case Operation.MAXIMUM:
            return max(node.lower for node in x), max(node.upper for node in x)
        case Operation.ELEMENT:
            return min(node.lower for node in x[1:]), max(node.upper for node in x[1:])
        case Operation.TABLE:
            return 0, len(parameters) // len(x) - 1
        case Operation.SUBTOURS | Operation.STEPS:
            return 0, len(x)
    return 0, 1  # MEMBER and DIGIT


def _truncated_quotient(dividend: int, positive: int) -> int:
    return dividend // positive if dividend >= 0 else -(-dividend // positive)
