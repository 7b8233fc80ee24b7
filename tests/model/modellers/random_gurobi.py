"""Random gurobipy models, judged by Gurobi's own pool of solutions."""

import random
import tempfile
from functools import cache, partial
from pathlib import Path

import gurobipy as gp
from differential import Case
from gurobipy import GRB
from writers import gurobi_model

SENSES = [GRB.LESS_EQUAL, GRB.LESS_EQUAL, GRB.GREATER_EQUAL, GRB.GREATER_EQUAL, GRB.EQUAL]


class Parts:
    """Random parts of a model. Lists may be empty, and may repeat a variable."""

    def __init__(self, rng):
        self.rng = rng
        self.switches = []
        self.model = model = empty_model().copy()
        bounds = [(0, 1)] * 6 + [(1, 1), (0, 0), (-2, 3), (0.5, 1)]
        self.binaries = [model.addVar(*rng.choice(bounds), vtype="B", name=name) for name in "pq"]
        self.integers = [self.integer(name) for name in "xyz"]
        self.continuous = [model.addVar(-1, 1.5, name="u")] if rng.random() < 0.2 else []

    def integer(self, name):
        rng = self.rng
        if rng.random() < 0.15:
            low = rng.randint(0, 3)
            return self.model.addVar(low, low + rng.randint(0, 2), vtype="N", name=name)
        low = rng.choice([-2, -1.5, -1, 0, 0, 1])
        return self.model.addVar(low, low + rng.choice([1, 2, 2.5, 3]), vtype="I", name=name)

    def constant(self):
        return self.rng.choice([-2, -1, -0.5, 0, 0.25, 1, 1, 2])

    def discrete(self):
        return self.rng.choice([*self.integers, *self.integers, *self.binaries])

    def variable(self):
        return self.rng.choice([self.discrete(), self.discrete(), *self.continuous])

    def operand(self):
        """A variable of the model, or a new continuous one that equals a sum."""
        if self.rng.random() < 0.8:
            return self.variable()
        named = self.model.addVar(lb=-GRB.INFINITY)
        self.model.addLConstr(named, GRB.EQUAL, self.linear())
        return named

    def switch(self):
        """Gurobi makes it binary, if it is not."""
        self.model.update()
        others = [x for x in self.integers if x.LB <= 1 and x.UB >= 0]
        self.switches.append(self.rng.choice(self.binaries * 4 + others))
        return self.switches[-1]

    def some(self, part, least=0):
        return [part() for _ in range(self.rng.randint(least, 3))]

    def linear(self):
        return gp.LinExpr([(self.constant(), x) for x in self.some(self.variable)])

    def quadratic(self):
        products = self.some(lambda: self.constant() * self.discrete() * self.variable(), 1)
        return gp.quicksum(products) + self.linear()

    def side(self):
        return self.rng.choice(SENSES), self.constant()

    def extremum(self):
        operands = self.some(self.operand)
        constant = None if operands and self.rng.random() < 0.5 else self.constant()
        return self.operand(), operands, constant


CONSTRAINTS = {
    "linear": lambda m, p: m.addLConstr(p.linear(), *p.side()),
    "range": lambda m, p: m.addRange(p.linear(), *sorted([p.constant(), p.constant()])),
    "quadratic": lambda m, p: m.addQConstr(p.quadratic(), *p.side()),
    "indicator": lambda m, p: m.addGenConstrIndicator(
        p.switch(), p.rng.random() < 0.5, p.linear(), *p.side()
    ),
    "and": lambda m, p: m.addGenConstrAnd(p.switch(), p.some(p.switch)),
    "or": lambda m, p: m.addGenConstrOr(p.switch(), p.some(p.switch)),
    "max": lambda m, p: m.addGenConstrMax(*p.extremum()),
    "min": lambda m, p: m.addGenConstrMin(*p.extremum()),
    "abs": lambda m, p: m.addGenConstrAbs(p.operand(), p.operand()),
}

empty_model = cache(gurobi_model)


def random_case(seed):
    rng = random.Random(seed)
    parts = Parts(rng)
    model, kinds = parts.model, list(CONSTRAINTS.values())
    for add in [kinds[seed % len(kinds)], *rng.sample(kinds, rng.choice([0, 1, 1, 2]))]:
        add(model, parts)
    has_objective = not parts.continuous and rng.random() < 0.3
    if has_objective:
        objective = rng.choice([parts.linear, parts.quadratic])() + parts.constant()
        model.setObjective(objective, rng.choice([GRB.MINIMIZE, GRB.MAXIMIZE]))
    model.update()

    variables = [*parts.binaries, *parts.integers]
    gain = partial(gain_at, model, variables, parts.switches)
    return Case(
        model,
        variables,
        {point: gain(point) if has_objective else None for point in pool(model, variables)},
        lp_text(model),
        has_others=bool(parts.continuous),
        verdicts=lambda point: [gain(point, presolve) is not None for presolve in (True, False)],
    )


def solvable_copy(model, variables):
    copy = model.copy()
    copy.Params.Threads = 1
    copy.Params.NonConvex = 2
    return copy, [copy.getVars()[x.index] for x in variables]


def pool(model, variables):
    copy, variables = solvable_copy(model, variables)
    copy.setObjective(0)
    copy.Params.PoolSearchMode = 2
    copy.Params.PoolSolutions = 10_000
    copy.optimize()
    points = set()
    for number in range(copy.SolCount):
        copy.Params.SolutionNumber = number
        points.add(tuple(map(round, copy.getAttr("Xn", variables))))
    return points


def gain_at(model, variables, switches, point, presolve=True):
    """The objective, signed so that more is better. None if the point is no solution."""
    copy, variables = solvable_copy(model, variables)
    for switch in switches:  # Gurobi forgets that one is binary, if rows force another value on it
        column = copy.getVars()[switch.index]
        column.LB, column.UB = max(switch.LB, 0), min(switch.UB, 1)
    if not presolve:
        copy.Params.Presolve = 0
    for x, value in zip(variables, point, strict=True):
        copy.addLConstr(x, GRB.EQUAL, value)
    copy.optimize()
    return -copy.ModelSense * copy.ObjVal if copy.Status == GRB.OPTIMAL else None


def lp_text(model):
    with tempfile.TemporaryDirectory() as folder:
        model.write(path := f"{folder}/model.lp")
        return Path(path).read_text()
