"""Random Pyomo models, judged by `pyo.value` at every point of what `gdp.bigm` makes of them."""

import io
import itertools
import operator
import random

import pyomo.environ as pyo
from differential import Case
from pyomo.core import expr
from pyomo.gdp import Disjunct, Disjunction

COMPARISONS = [operator.eq, operator.le, operator.lt, operator.ge, operator.gt]
BIG_M = 2**40  # above any value that these models reach, and exact when halves are added to it


class Parts:
    """Random parts of a model, nested at most `depth` deep. Floats are exact in binary."""

    def __init__(self, rng, model, depth):
        self.rng, self.model, self.depth = rng, model, depth

    def deeper(self):
        return Parts(self.rng, self.model, self.depth - 1)

    def constant(self):
        return self.rng.choice([-2, -1, 0, 0.5, 1, 1, 2, 3])

    def variable(self):
        return self.rng.choice(list(self.model.x.values()))

    def setting(self):
        """A whole number from 0 to 2 that Pyomo does not fold into the expression."""
        return self.rng.choice([self.model.parameter, self.model.pinned])

    def expression(self):
        if self.depth <= 0 or self.rng.random() < 0.5:
            return self.variable()
        return self.rng.choice(list(FUNCTIONS.values()))(self.deeper())

    def number(self):
        return self.rng.choice([self.constant, self.setting, *[self.expression] * 4])()

    def condition(self):
        if self.depth <= 0 or self.rng.random() < 0.4:
            return self.rng.choice([self.model.p, ~self.model.p, self.variable() >= 1])
        return self.rng.choice(list(CONDITIONS.values()))(self.deeper())

    def some(self, part):
        return [part() for _ in range(self.rng.randint(1, 3))]

    def conditions(self):
        return self.some(self.condition) + self.rng.choice([[], [], [], [True], [False]])

    def how_many(self):
        return self.rng.choice([0, 1, 1, 2, self.setting(), self.variable()])

    def named(self, expression):
        return attach(self.model, pyo.Expression(expr=expression))


def attach(block, component):
    block.add_component(f"c{len(block.component_map())}", component)
    return component


def chosen_by(p, condition):
    return pyo.Expr_if(condition, p.number(), p.expression())


FUNCTIONS = {
    "sum": lambda p: p.expression() + p.constant() * p.number() - p.number(),
    "minus": lambda p: -p.expression(),
    "product": lambda p: p.expression() * p.expression(),
    "scaled": lambda p: p.setting() * p.expression(),
    "division": lambda p: p.expression() / p.rng.choice([2, -4, 2 ** p.setting()]),
    "power": lambda p: p.expression() ** p.rng.choice([2, 2.0, 3, p.setting()]),
    "abs": lambda p: abs(p.expression()),
    "max": lambda p: expr.MaxExpression((p.expression(), *p.some(p.number))),
    "min": lambda p: expr.MinExpression((p.expression(), *p.some(p.number))),
    "if_condition": lambda p: chosen_by(p, p.condition()),
    "if_number": lambda p: chosen_by(p, p.expression()),
    "if_setting": lambda p: chosen_by(p, p.rng.choice([p.setting(), p.setting() >= 1])),
    "count_if": lambda p: pyo.count_if(p.conditions()),
    "named": lambda p: p.named(p.expression()),
}

CONDITIONS = {
    "comparison": lambda p: p.rng.choice(COMPARISONS)(p.expression() + p.variable(), p.number()),
    "different": lambda p: expr.NotEqualExpression((p.expression(), p.number())),
    "ranged": lambda p: expr.RangedExpression(
        (p.number(), p.expression(), p.number()), (p.rng.random() < 0.5, p.rng.random() < 0.5)
    ),
    "and": lambda p: pyo.land(p.conditions()),
    "or": lambda p: pyo.lor(p.conditions()),
    "not": lambda p: pyo.lnot(p.condition()),
    "xor": lambda p: pyo.xor(p.condition(), p.condition()),
    "implies": lambda p: pyo.implies(p.condition(), p.condition()),
    "equivalent": lambda p: pyo.equivalent(p.condition(), p.condition()),
    "exactly": lambda p: pyo.exactly(p.how_many(), p.conditions()),
    "atmost": lambda p: pyo.atmost(p.how_many(), p.conditions()),
    "atleast": lambda p: pyo.atleast(p.how_many(), p.conditions()),
    "all_different": lambda p: pyo.all_different(p.some(p.number)),
}


def add_row(block, p, body):
    low, high = sorted([p.constant(), p.constant()])
    sides = [(low, None), (None, high), (low, high), (high, high), (None, p.setting())]
    low, high = p.rng.choice(sides)
    return attach(block, pyo.Constraint(expr=(low, body, high)))


def add_logic(block, condition):
    return attach(block, pyo.LogicalConstraint(expr=condition))


def add_any(block, p):
    if p.rng.random() < 0.2:
        block = attach(block, pyo.Block())
    is_row = p.rng.random() < 0.7
    constraint = add_row(block, p, p.expression()) if is_row else add_logic(block, p.condition())
    if p.rng.random() < 0.1:
        constraint.deactivate()


def add_disjunction(block, p, levels):
    """Its first disjunct holds another, and so on. The disjuncts may be declared anywhere."""
    rng, model = p.rng, p.model
    # `gdp.bigm` writes nested rows beside the outermost disjunct, so an inactive block loses them.
    home = rng.choice([block, block, model, model.inactive if levels == 1 else model])
    disjuncts = [attach(home, Disjunct()) for _ in range(rng.choice([1, 2, 2]))]
    attach(block, Disjunction(expr=disjuncts, xor=rng.random() < 0.7))
    everyone = list(disjuncts)
    for disjunct in disjuncts:
        add_any(disjunct, p)
    if levels > 1:
        everyone += add_disjunction(disjuncts[0], p, levels - 1)
    if len(disjuncts) > 1 and rng.random() < 0.1:
        disjuncts[1].deactivate()
    return everyone


def add_disjunctions(model, p, levels):
    disjuncts = add_disjunction(model, p, levels)
    chosen = p.rng.choice([each for each in disjuncts if each.active])
    match p.rng.randrange(5):
        case 0:
            chosen.indicator_var.fix(p.rng.random() < 0.7)
        case 1:
            add_row(model, p, chosen.binary_indicator_var + p.variable())
        case 2:
            add_logic(model, chosen.indicator_var.equivalent_to(p.condition()))
    return [each.binary_indicator_var for each in disjuncts]


def declare(rng, integers):
    """A model with its variables, and the values of each."""
    model = pyo.ConcreteModel()
    model.parameter = pyo.Param(initialize=rng.randint(0, 2), mutable=True)
    model.pinned = pyo.Var(domain=pyo.Integers)
    model.pinned.fix(rng.randint(0, 2))
    model.inactive = pyo.Block()
    model.inactive.deactivate()
    model.p = pyo.BooleanVar(initialize=rng.choice([True, False]))
    if rng.random() < 0.1:
        model.p.fix()
    model.x = pyo.Var(range(integers))
    for x in model.x.values():
        holes = pyo.Set(initialize=rng.sample(range(-2, 4), rng.randint(1, 3)))
        kinds = [pyo.Integers, pyo.Integers, pyo.NonNegativeIntegers, pyo.Binary]
        x.domain = rng.choice([*kinds, attach(model, holes), attach(model, pyo.RangeSet(-2, 4, 2))])
        x.bounds = rng.choice([-2, -1.5, -1, 0]), rng.choice([1, 2, 2.5])
        x.set_value(rng.choice([None, 0, 1]), skip_validation=True)
    return model


def random_case(seed):
    rng = random.Random(seed)
    kinds = [*FUNCTIONS, *CONDITIONS, *[1, 2, 2, 3] * 2]  # a number is the depth of disjunctions
    kind = kinds[seed % len(kinds)]
    model = declare(rng, integers=rng.randint(1, 2) if isinstance(kind, int) else 3)
    parts = Parts(rng, model, depth=rng.choice([0, 1, 1, 2]))
    variables = [*model.x.values(), model.p]
    if kind in FUNCTIONS:
        add_row(model, parts, FUNCTIONS[kind](parts))
    elif kind in CONDITIONS:
        condition = CONDITIONS[kind](parts)
        contexts = [condition, pyo.lnot(condition), pyo.equivalent(model.p, condition)]
        add_logic(model, rng.choice(contexts))
    else:
        variables += add_disjunctions(model, parts, kind)
    if rng.random() < 0.3:
        add_any(model, parts)
    if rng.random() < 0.3:
        sense = rng.choice([pyo.minimize, pyo.maximize])
        model.goal = pyo.Objective(expr=parts.expression(), sense=sense)

    model.pprint(text := io.StringIO())
    return Case(model, variables, solutions(model, variables), text.getvalue())


def without_disjunctions(model):
    """A transformed copy. Logical constraints become rows first, so that no variable is added."""
    copy = model.clone()
    everywhere = {"descend_into": (pyo.Block, Disjunct)}
    for logic in list(copy.component_data_objects(pyo.LogicalConstraint, **everywhere)):
        if logic.active:
            attach(logic.parent_block(), pyo.Constraint(expr=pyo.count_if(logic.expr) >= 1))
            logic.deactivate()
    copy.BigM = pyo.Suffix()
    copy.BigM[None] = BIG_M
    pyo.TransformationFactory("gdp.bigm").apply_to(copy)
    return copy


def values_of(x):
    if x.fixed:
        return [x.value]
    if x.ctype is pyo.BooleanVar:
        return [False, True]
    return [value for value in range(-2, 5) if value in x.domain and x.lb <= value <= x.ub]


def solutions(model, variables):
    copy = without_disjunctions(model)
    variables = [copy.find_component(x.name) for x in variables]
    rows = [
        (row.lb, row.body, row.ub)
        for row in copy.component_data_objects(pyo.Constraint, active=True)
    ]
    goal = copy.component("goal")
    found = {}
    for point in itertools.product(*map(values_of, variables)):
        for x, value in zip(variables, point, strict=True):
            x.set_value(value, skip_validation=True)
        if all(is_between(low, pyo.value(body), high) for low, body, high in rows):
            found[tuple(map(int, point))] = None if goal is None else -goal.sense * pyo.value(goal)
    return found


def is_between(low, value, high):
    return (low is None or low <= value) and (high is None or value <= high)
