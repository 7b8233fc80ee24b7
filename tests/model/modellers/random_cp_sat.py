"""Random CP-SAT models, judged by the solver's own list of solutions."""

import itertools
import random
from functools import partial

from differential import Case
from ortools.sat.python import cp_model


class Parts:
    """Random parts of a model. Lists may be empty, and may repeat a variable."""

    def __init__(self, rng):
        self.rng = rng
        self.model = model = cp_model.CpModel()
        self.booleans = [model.new_bool_var(name) for name in "pq"]
        self.arc_booleans = []
        self.integers = [model.new_int_var_from_domain(self.domain(), name) for name in "xy"]
        most = 36 if rng.random() < 0.05 else rng.randint(1, 3)
        self.natural = model.new_int_var(0, most, "n")
        self.integers.append(self.natural)

    def domain(self, least=1):
        values = self.rng.sample(range(-2, 4), self.rng.randint(least, 4))
        return cp_model.Domain.from_values(values)

    def size(self):
        return self.rng.choice([0, 1, 1, 2, 2, 2, 3, 3])

    def constant(self):
        return self.rng.randint(-1, 2)

    def variable(self):
        return self.rng.choice([*self.integers, *self.integers, self.booleans[0]])

    def affine(self):
        x, factor = self.variable(), self.rng.choice([-2, -1, 1, 2])
        scaled = factor * x + self.constant()
        return self.rng.choice([x, x, x, x, scaled, self.constant(), ~self.booleans[1]])

    def affines(self, size=None):
        return [self.affine() for _ in range(self.size() if size is None else size)]

    def linear(self):
        return self.variable() + sum(self.constant() * each for each in self.affines())

    def linears(self):
        return [self.rng.choice([self.affine, self.linear])() for _ in range(self.size() or 1)]

    def amount(self):
        """Never negative."""
        return self.rng.choice([0, 1, 1, 2, self.natural, self.booleans[0]])

    def literals(self, size=None):
        choices = [*self.booleans, *(~each for each in self.booleans)] * 3 + [True, False]
        return self.rng.choices(choices, k=self.size() if size is None else size)

    def interval(self):
        rng, model, start = self.rng, self.model, self.affine()
        if rng.random() < 0.6:
            interval = model.new_fixed_size_interval_var, model.new_optional_fixed_size_interval_var
            arguments = [start, rng.randint(0, 2)]
        else:
            interval = model.new_interval_var, model.new_optional_interval_var
            arguments = [start, rng.choice([self.amount, self.affine])(), self.affine()]
        if rng.random() < 0.5:
            return interval[0](*arguments, "")
        return interval[1](*arguments, *self.literals(1), "")

    def intervals(self, size):
        tasks = [self.interval() for _ in range(size)]
        return self.rng.choices(tasks, k=size) if self.rng.random() < 0.1 else tasks

    def arcs(self):
        """Some cycles, and further arcs, which may repeat one or let a stop be skipped."""
        rng, size = self.rng, self.rng.choice([1, 2, 3, 3, 4, 4, 5])
        stops = range(size) if rng.random() < 0.8 else rng.sample(range(7), size)
        tour = rng.sample(stops, size)
        pairs = list(zip(tour, tour[1:] + tour[:1], strict=True))
        pairs += [(rng.choice(stops), rng.choice(stops)) for _ in range(rng.randint(0, 2 * size))]
        pairs += [(head, tail) for tail, head in pairs[:size] if rng.random() < 0.5]
        pairs += [(stop, stop) for stop in stops if rng.random() < 0.2]
        return [(*pair, self.arc_literal()) for pair in rng.sample(pairs, len(pairs))]

    def arc_literal(self):
        """Few are new, so that the solutions stay few."""
        if len(self.arc_booleans) >= 8 or self.rng.random() < 0.15:
            return self.rng.choice([*self.literals(3), *self.arc_booleans[:2]])
        self.arc_booleans.append(new := self.model.new_bool_var(f"a{len(self.arc_booleans)}"))
        return self.rng.choice([new, new, ~new])

    def table(self):
        width = self.rng.randint(1, 3)
        rows = [[self.constant() for _ in range(width)] for _ in range(self.rng.randint(0, 6))]
        return self.affines(width), rows


def automaton(model, p):
    pairs = itertools.product(range(3), range(-1, 3))
    moves = [(*pair, p.rng.randrange(3)) for pair in pairs if p.rng.random() < 0.8]
    accepting = p.rng.sample(range(4), p.rng.randint(1, 3))
    return model.add_automaton(p.affines(p.rng.randint(1, 3)), 0, accepting, moves)


def inverse(model, p):
    size = p.rng.randint(1, 3)
    sides = ([p.rng.choice([p.variable(), p.variable(), k]) for k in range(size)] for _ in "fb")
    return model.add_inverse(*sides)


def cumulative(model, p):
    size = p.size()
    capacity = p.rng.choice([p.amount, p.affine])()
    return model.add_cumulative(p.intervals(size), [p.amount() for _ in range(size)], capacity)


def no_overlap_2d(model, p):
    size = p.size()
    return model.add_no_overlap_2d(p.intervals(size), p.intervals(size))


def divisor(p):
    return p.rng.choice([1, 2, 3, p.natural + 1, p.affine()])


CONSTRAINTS = {
    "at_most": lambda m, p: m.add(p.linear() <= p.affine()),
    "greater": lambda m, p: m.add(p.linear() > p.affine()),
    "equal": lambda m, p: m.add(p.linear() == p.affine()),
    "different": lambda m, p: m.add(p.variable() != p.affine()),
    "constant": lambda m, p: m.add(p.rng.random() < 0.7),
    "range": lambda m, p: m.add_linear_constraint(p.linear(), p.constant(), p.constant() + 1),
    "domain": lambda m, p: m.add_linear_expression_in_domain(p.linear(), p.domain(least=0)),
    "bool_or": lambda m, p: m.add_bool_or(p.literals()),
    "bool_and": lambda m, p: m.add_bool_and(p.literals()),
    "bool_xor": lambda m, p: m.add_bool_xor(p.literals()),
    "implication": lambda m, p: m.add_implication(*p.literals(2)),
    "at_most_one": lambda m, p: m.add_at_most_one(p.literals()),
    "exactly_one": lambda m, p: m.add_exactly_one(p.literals()),
    "all_different": lambda m, p: m.add_all_different(p.affines()),
    "element": lambda m, p: m.add_element(p.variable(), p.affines(p.size() + 1), p.affine()),
    "allowed": lambda m, p: m.add_allowed_assignments(*p.table()),
    "forbidden": lambda m, p: m.add_forbidden_assignments(*p.table()),
    "automaton": automaton,
    "inverse": inverse,
    "max": lambda m, p: m.add_max_equality(p.affine(), p.linears()),
    "min": lambda m, p: m.add_min_equality(p.affine(), p.linears()),
    "abs": lambda m, p: m.add_abs_equality(p.affine(), p.linear()),
    "product": lambda m, p: m.add_multiplication_equality(p.affine(), p.affines()),
    "division": lambda m, p: m.add_division_equality(p.affine(), p.affine(), divisor(p)),
    "modulo": lambda m, p: m.add_modulo_equality(p.affine(), p.affine(), divisor(p)),
    "no_overlap": lambda m, p: m.add_no_overlap(p.intervals(p.size())),
    "no_overlap_2d": no_overlap_2d,
    "cumulative": cumulative,
}
# CP-SAT can abort on one that is enforced, so `enforced_circuit` has those.
CIRCUITS = {
    "circuit": lambda m, p: m.add_circuit(p.arcs()),
    "multiple_circuit": lambda m, p: m.add_multiple_circuit(p.arcs()),
}


def random_case(seed):
    rng = random.Random(seed)
    while True:
        parts = Parts(rng)
        model, kinds = parts.model, [*CONSTRAINTS.values(), *CIRCUITS.values()]
        for add in [kinds[seed % len(kinds)], *rng.sample(kinds, rng.choice([0, 0, 1, 2]))]:
            conditions = 0 if add in CIRCUITS.values() else rng.choice([0, 0, 1, 1, 2])
            add(model, parts).only_enforce_if(parts.literals(conditions))
        if rng.random() < 0.1:
            model.add_assumption(rng.choice([parts.booleans[0], ~parts.booleans[1]]))
        if not model.validate():
            break

    variables = [*parts.booleans, *parts.integers, *parts.arc_booleans]
    gains = dict.fromkeys(listed(model, variables))
    ask = partial(verdicts, model.clone(), variables)
    if rng.random() < 0.3:
        scale, offset, sign = rng.choice([1, 1, 0.25]), parts.constant(), rng.choice([1, -1])
        costs = [scale * parts.constant() for _ in variables]
        objective = cp_model.LinearExpr.weighted_sum(variables, costs) + offset
        (model.maximize if sign == 1 else model.minimize)(objective)
        for point in gains:
            gains[point] = sign * (offset + sum(a * x for a, x in zip(costs, point, strict=True)))
    return Case(model, variables, gains, " ".join(str(model.proto).split()), verdicts=ask)


def enforced_circuit(seed):
    """Its solutions are the plain circuit's where p holds, and all points where it does not."""
    parts = Parts(random.Random(seed))
    model, p = parts.model, parts.booleans[0]
    constraint = list(CIRCUITS.values())[seed % len(CIRCUITS)](model, parts)
    if model.validate():
        return None
    variables = [*parts.booleans, *parts.arc_booleans]
    found = {point for point in listed(model, variables) if point[0]}
    found |= set(itertools.product([0], *[[0, 1]] * (len(variables) - 1)))
    constraint.only_enforce_if(p)
    if model.validate():
        return None
    return Case(model, variables, dict.fromkeys(found), str(model.proto), has_others=True)


def plain_solver():
    solver = cp_model.CpSolver()
    solver.parameters.num_workers = 1
    solver.parameters.catch_sigint_signal = False
    return solver


def listed(model, variables):
    found = set()

    class Collector(cp_model.CpSolverSolutionCallback):
        def on_solution_callback(self):
            found.add(tuple(map(self.value, variables)))

    solver = plain_solver()
    solver.parameters.enumerate_all_solutions = True
    assert solver.solve(model, Collector()) in (cp_model.OPTIMAL, cp_model.INFEASIBLE)
    return found


def verdicts(model, variables, point):
    fixed = model.clone()
    for x, value in zip(variables, point, strict=True):
        fixed.add(fixed.get_int_var_from_proto_index(x.index) == value)
    return [plain_solver().solve(fixed) == cp_model.OPTIMAL]
