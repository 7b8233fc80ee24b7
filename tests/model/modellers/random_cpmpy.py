"""Random CPMpy models, judged by CPMpy's own `value()` at every point."""

import itertools
import operator
import random

import cpmpy as cp
from cpmpy.exceptions import IncompleteFunctionError
from cpmpy.expressions.core import Operator
from cpmpy.expressions.utils import argval
from cpmpy.transformations.get_variables import get_variables_model
from differential import Case

COMPARISONS = [operator.eq, operator.ne, operator.le, operator.lt, operator.ge, operator.gt]


class Parts:
    """Random parts of a model, nested at most `depth` deep."""

    def __init__(self, rng, integers, booleans, depth):
        self.rng, self.integers, self.booleans, self.depth = rng, integers, booleans, depth
        self.size = rng.choice([1, 2, 2, 3, 3])

    def deeper(self):
        return Parts(self.rng, self.integers, self.booleans, self.depth - 1)

    def constant(self):
        return self.rng.randint(-1, 2)

    def constants(self, size=None):
        return [self.constant() for _ in range(self.size if size is None else size)]

    def expression(self):
        """Never a constant or a Boolean. It is often undefined at some points."""
        rng = self.rng
        if self.depth <= 0 or rng.random() < 0.6:
            return rng.choice(self.integers)
        kind = rng.choice(["element", "div", "mod"] if rng.random() < 0.4 else list(FUNCTIONS))
        return FUNCTIONS[kind](self.deeper())

    def operand(self):
        """An expression, or a condition that counts as 0 or 1."""
        if self.rng.random() < 0.9:
            return self.expression()
        # In products, min, max, abs and InDomain, `value()` lets an undefined number escape from
        # the condition around it, which CPMpy's solvers do not. An `and` holds it in for both.
        return Operator("and", [self.condition()])

    def number(self):
        return self.constant() if self.rng.random() < 0.2 else self.operand()

    def divisor(self):
        """Well within the 1,000 values that a divisor may have."""
        narrow = [x for x in self.integers if x.ub - x.lb < 10]
        return Parts(self.rng, narrow, self.booleans, min(self.depth, 1)).number()

    def index(self):
        """A sum never evaluates to True or False, which numpy would take for a mask."""
        return Operator("sum", [self.expression()])

    def numbers(self, least=1):
        size = 0 if least == 0 and self.rng.random() < 0.1 else self.size
        return [self.number() for _ in range(size)]

    def condition(self):
        rng = self.rng
        if self.depth <= 0 or rng.random() < 0.4:
            literal = rng.choice(self.booleans)
            return rng.choice([literal, ~literal, rng.choice(self.integers) > self.constant()])
        return rng.choice(list(CONSTRAINTS.values()))(self.deeper())

    def conditions(self):
        constant = self.rng.choice([True, False, cp.BoolVal(True), cp.BoolVal(False)])
        return [
            constant if self.rng.random() < 0.15 else self.condition() for _ in range(self.size)
        ]

    def compared(self, expression):
        sides = self.rng.sample([expression, self.number()], 2)
        return self.rng.choice(COMPARISONS)(*sides)

    def rows(self):
        return [self.constants() for _ in range(self.rng.randint(1, 5))]

    def starred_rows(self):
        return [[self.rng.choice([v, v, "*"]) for v in row] for row in self.rows()]

    def matrix(self):
        return [self.numbers() for _ in range(self.rng.randint(1, 3))]

    def tasks(self):
        """Starts, durations, and perhaps ends."""
        starts, durations = self.numbers(), self.numbers()
        ends = [
            start + duration if self.rng.random() < 0.7 else self.number()
            for start, duration in zip(starts, durations, strict=True)
        ]
        return starts, durations, self.rng.choice([None, ends])

    def demands(self):
        return self.numbers() if self.rng.random() < 0.7 else self.number()

    def levels(self):
        return self.constants(), -self.rng.randint(0, 1), self.rng.randint(0, 2)


def regular(p):
    pairs = itertools.product("abc", range(-1, 3))
    moves = [(*pair, p.rng.choice("abc")) for pair in pairs if p.rng.random() < 0.8]
    items = [p.operand() for _ in range(p.size)]
    return cp.Regular(items, moves, "a", p.rng.sample("abc", p.rng.randint(0, 3)))


def circuit(p):
    """Offsets, so that the narrow variables can reach a cycle."""
    size = p.rng.randint(2, 4)
    items = [p.rng.choice([p.operand(), p.rng.choice(p.integers)]) for _ in range(size)]
    items = [item + p.rng.choice([0, 0, 1, 2]) for item in items]
    if p.rng.random() < 0.3:
        items[p.rng.randrange(size)] = p.rng.randrange(size)
    return cp.Circuit(items)


def optional_cumulative(p):
    capacity, presence = p.number(), p.conditions()
    # With every task absent, `value()` may look at no moment, and so pass a negative capacity.
    if p.rng.random() < 0.7:
        capacity = abs(capacity)
    else:
        presence[0] = True
    return cp.CumulativeOptional(*p.tasks(), p.demands(), capacity, presence)


FUNCTIONS = {
    "sum": lambda p: Operator("sum", [p.expression(), *p.numbers()]),
    "wsum": lambda p: Operator("wsum", [p.constants(), [p.operand() for _ in range(p.size)]]),
    "sub": lambda p: Operator("sub", [p.operand(), p.number()]),
    "minus": lambda p: -p.expression(),
    "mul": lambda p: cp.Multiplication(p.operand(), p.number()),
    "div": lambda p: cp.Division(p.number(), p.divisor()),
    "mod": lambda p: cp.Modulo(p.number(), p.divisor()),
    "pow": lambda p: cp.Power(p.operand(), p.rng.randint(0, 3)),
    "min": lambda p: cp.Minimum(p.numbers()),
    "max": lambda p: cp.Maximum(p.numbers()),
    "abs": lambda p: cp.Abs(p.operand()),
    "element": lambda p: cp.Element(p.numbers(), p.expression()),
    "nd_element": lambda p: cp.NDElement(p.matrix(), [p.index(), p.index()]),
    "count": lambda p: cp.Count(p.numbers(0), p.number()),
    "among": lambda p: cp.Among(p.numbers(0), p.constants(p.rng.randint(0, 3))),
    "nvalue": lambda p: cp.NValue(p.numbers(0)),
    "nvalue_except": lambda p: cp.NValueExcept(p.numbers(0), p.constant()),
}

CONSTRAINTS = {
    **{name: lambda p, f=f: p.compared(f(p)) for name, f in FUNCTIONS.items()},
    "comparison": lambda p: p.compared(p.operand()),
    "and": lambda p: Operator("and", p.conditions()),
    "or": lambda p: Operator("or", p.conditions()),
    "not": lambda p: ~p.condition(),
    "implies": lambda p: p.condition().implies(p.conditions()[0]),
    "equivalent": lambda p: p.condition() == p.condition(),
    "xor": lambda p: cp.Xor(p.conditions()),
    "ite": lambda p: cp.IfThenElse(*(p.conditions()[0] for _ in range(3))),
    "alldifferent": lambda p: cp.AllDifferent(p.numbers(0)),
    "alldifferent_except_0": lambda p: cp.AllDifferentExcept0(p.numbers(0)),
    "alldifferent_except_n": lambda p: cp.AllDifferentExceptN(p.numbers(0), p.constants(2)),
    "allequal": lambda p: cp.AllEqual(p.numbers()),
    "allequal_except_n": lambda p: cp.AllEqualExceptN(p.numbers(0), p.constant()),
    "indomain": lambda p: cp.InDomain(p.operand(), p.constants(p.rng.randint(0, 3))),
    "table": lambda p: cp.Table(p.numbers(), p.rows()),
    "short_table": lambda p: cp.ShortTable(p.numbers(), p.starred_rows()),
    "negative_table": lambda p: cp.NegativeTable(p.numbers(), p.rows()),
    "regular": regular,
    "circuit": circuit,
    "inverse": lambda p: cp.Inverse(p.numbers(), p.numbers()),
    "increasing": lambda p: cp.Increasing(p.numbers(0)),
    "decreasing": lambda p: cp.Decreasing(p.numbers(0)),
    "strictly_increasing": lambda p: cp.IncreasingStrict(p.numbers(0)),
    "strictly_decreasing": lambda p: cp.DecreasingStrict(p.numbers(0)),
    "lex_less": lambda p: cp.LexLess(p.numbers(), p.numbers()),
    "lex_lesseq": lambda p: cp.LexLessEq(p.numbers(), p.numbers()),
    "lex_chain_less": lambda p: cp.LexChainLess(p.matrix()),
    "lex_chain_lesseq": lambda p: cp.LexChainLessEq(p.matrix()),
    "precedence": lambda p: cp.Precedence(p.numbers(), p.constants(p.rng.randint(0, 3))),
    "gcc": lambda p: cp.GlobalCardinalityCount(
        p.deeper().numbers(), p.constants(), p.numbers(), closed=p.rng.random() < 0.3
    ),
    "no_overlap": lambda p: cp.NoOverlap(*p.tasks()),
    "no_overlap_optional": lambda p: cp.NoOverlapOptional(*p.tasks(), p.conditions()),
    "cumulative": lambda p: cp.Cumulative(*p.tasks(), p.demands(), p.number()),
    "cumulative_optional": optional_cumulative,
    "reservoir": lambda p: cp.Reservoir(p.numbers(), *p.levels()),
    "reservoir_optional": lambda p: cp.ReservoirOptional(p.numbers(), *p.levels(), p.conditions()),
}


def random_case(seed):
    rng = random.Random(seed)
    widths = [rng.randint(0, 3), rng.randint(1, 3), rng.randint(1, 3)]
    if rng.random() < 0.05:  # a wide variable is written in another way
        widths = [36, 1]
    lows = [rng.randint(-2, 1) for _ in widths]
    integers = [cp.intvar(low, low + widths[j], name=f"x{j}") for j, low in enumerate(lows)]
    booleans = [cp.boolvar(name="p"), cp.boolvar(name="q")]
    parts = Parts(rng, integers, booleans, depth=rng.choice([0, 1, 1, 2]))

    first = list(CONSTRAINTS.values())[seed % len(CONSTRAINTS)](parts)
    other = parts.deeper().condition()
    contexts = [first, first, ~first, first == booleans[0], other.implies(first), first | other]
    model = cp.Model(rng.choice(contexts))
    if rng.random() < 0.3:
        model += parts.condition()
    if rng.random() < 0.3:
        model.objective(parts.expression(), minimize=rng.random() < 0.5)
    if not get_variables_model(model):
        model += integers[0] >= lows[0]

    variables = get_variables_model(model)
    domains = {x.name: (x.lb, x.ub) for x in variables}
    return Case(model, variables, solutions(model, variables), f"{domains}\n{model}")


def solutions(model, variables):
    found = {}
    for point in itertools.product(*(range(x.lb, x.ub + 1) for x in variables)):
        for x, value in zip(variables, point, strict=True):
            x._value = bool(value) if x.is_bool() else value
        if all(map(argval, model.constraints)):
            try:
                value = model.objective_value()
            except IncompleteFunctionError:
                continue  # as in CPMpy's solvers, the objective must be defined
            found[point] = -value if model.objective_is_min else value
    for x in variables:
        x.clear()
    return found
