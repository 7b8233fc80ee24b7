"""A puzzle as a user of each library would write it."""

import importlib
import io

import pytest
from puzzles import BOOLEANS, MEANINGS


class Writer:
    """`problem` is the library's model, and `x` lists its variables in the puzzle's order."""

    kinds = tuple(MEANINGS)
    holes = True
    reifies = True

    @staticmethod
    def most_conditions(kind):
        return 2

    def __init__(self, puzzle):
        self.lib = pytest.importorskip(self.module)
        self.declare(puzzle.domains)
        for rule in puzzle.rules:
            items = [self.item(*item) for item in rule.items]
            truths, when = (
                [self.literal(*each) for each in part] for part in (rule.literals, rule.when)
            )
            self.add(rule, items, truths, when)
        self.aim(sum(a * x for a, x in zip(puzzle.costs, self.x, strict=True)), puzzle.maximise)

    def item(self, a, j, b):
        return self.x[j] if (a, b) == (1, 0) else a * self.x[j] + b

    def literal(self, j, value):
        return self.x[j] if value else ~self.x[j]

    def aim(self, objective, maximise):
        (self.problem.maximize if maximise else self.problem.minimize)(objective)


class CpSat(Writer):
    module = "ortools.sat.python.cp_model"
    reifies = False

    def declare(self, domains):
        self.problem = model = self.lib.CpModel()
        self.x = [model.new_bool_var("b") for _ in range(BOOLEANS)]
        for j, values in enumerate(domains[BOOLEANS:]):
            domain = self.lib.Domain.from_values(values)
            self.x.append(model.new_int_var_from_domain(domain, f"x{j}"))

    def add(self, rule, v, t, when):
        model, data = self.problem, rule.data

        def tasks():
            return [model.new_fixed_size_interval_var(*p, "") for p in zip(v, data, strict=True)]

        def is_and(result, parts):
            model.add_bool_and(parts).only_enforce_if([result, *when])
            return model.add_bool_or([result, *(~part for part in parts)])

        def domain():
            return model.add_linear_expression_in_domain(v[0], self.lib.Domain.from_values(data))

        def automaton():
            return model.add_automaton(v, 0, [0, 1], [(*key, to) for key, to in data.items()])

        constraint = {
            "at_most": lambda: model.add(sum(v) <= data),
            "equal": lambda: model.add(v[0] + v[1] == v[2]),
            "different": lambda: model.add(v[0] != v[1]),
            "domain": domain,
            "or": lambda: model.add_bool_or(t),
            "and": lambda: model.add_bool_and(t[:2]),
            "xor": lambda: model.add_bool_xor(t),
            "is_or": lambda: is_and(~t[0], [~t[1], ~t[2]]),
            "is_and": lambda: is_and(t[0], t[1:]),
            "exactly_one": lambda: model.add_exactly_one(t),
            "all_different": lambda: model.add_all_different(v),
            "element": lambda: model.add_element(v[0], [*data, v[1]], v[2]),
            "table": lambda: model.add_allowed_assignments(v[:2], data),
            "forbidden": lambda: model.add_forbidden_assignments(v[:2], data),
            "automaton": automaton,
            "max": lambda: model.add_max_equality(v[2], [v[0], v[1], data]),
            "min": lambda: model.add_min_equality(v[2], [v[0], v[1], data]),
            "abs": lambda: model.add_abs_equality(v[1], v[0]),
            "switch": lambda: model.add_multiplication_equality(v[1], [t[0], v[0]]),
            "product": lambda: model.add_multiplication_equality(v[2], v[:2]),
            "quotient": lambda: model.add_division_equality(v[1], v[0], data),
            "remainder": lambda: model.add_modulo_equality(v[1], v[0], abs(data)),
            "no_overlap": lambda: model.add_no_overlap(tasks()),
            "cumulative": lambda: model.add_cumulative(tasks(), [1, 1, 1], 2),
        }[rule.kind]()
        constraint.only_enforce_if(when)

    def text(self):
        return str(self.problem.proto)

    def assigned(self):
        assert not self.problem.validate()
        hint = self.problem.proto.solution_hint
        return [dict(zip(hint.vars, hint.values, strict=True))[x.index] for x in self.x]

    def solutions(self):
        return cp_sat_solutions(self.problem, self.x)


def cp_sat_solutions(problem, variables):
    cp_model, found = importlib.import_module(CpSat.module), []

    class Collector(cp_model.CpSolverSolutionCallback):
        def on_solution_callback(self):
            found.append(tuple(map(self.value, variables)))

    solver, plain = cp_model.CpSolver(), problem.clone()
    plain.clear_objective()
    solver.parameters.enumerate_all_solutions = True
    solver.parameters.num_workers = 1
    solver.parameters.max_deterministic_time = 2
    assert solver.solve(plain, Collector()) in (cp_model.OPTIMAL, cp_model.INFEASIBLE)
    return found


class Cpmpy(Writer):
    module = "cpmpy"

    def declare(self, domains):
        cp = self.lib
        self.x = [cp.boolvar(name=f"b{j}") for j in range(BOOLEANS)]
        self.x += [cp.intvar(each[0], each[-1]) for each in domains[BOOLEANS:]]
        self.problem = cp.Model([cp.InDomain(*p) for p in zip(self.x, domains, strict=True)])

    def add(self, rule, v, t, when):
        cp, data = self.lib, rule.data
        condition = {
            "at_most": lambda: cp.sum(v) < data + 1,
            "equal": lambda: v[0] + v[1] == v[2],
            "different": lambda: v[0] != v[1],
            "domain": lambda: cp.InDomain(v[0], data),
            "or": lambda: cp.any(t),
            "and": lambda: t[0] & t[1],
            "xor": lambda: cp.Xor(t),
            "is_or": lambda: t[0] == (t[1] | t[2]),
            "is_and": lambda: t[0] == (t[1] & t[2]),
            "exactly_one": lambda: cp.sum(t) == 1,
            "all_different": lambda: cp.AllDifferent(v),
            "element": lambda: cp.Element([*data, v[1]], 1 * v[0] + 0 * t[0]) == v[2],
            "table": lambda: cp.Table(v[:2], data),
            "forbidden": lambda: cp.NegativeTable(v[:2], data),
            "automaton": lambda: cp.Regular(v, [(*key, to) for key, to in data.items()], 0, [0, 1]),
            "max": lambda: cp.max([v[0], v[1], data]) == v[2],
            "min": lambda: cp.min([v[0], v[1], data]) == v[2],
            "abs": lambda: abs(v[0]) == v[1],
            "switch": lambda: t[0] * v[0] == v[1],
            "product": lambda: v[0] * v[1] == v[2],
            "quotient": lambda: v[0] // data == v[1],
            "remainder": lambda: v[0] % abs(data) == v[1],
            "no_overlap": lambda: cp.NoOverlap(v, data),
            "cumulative": lambda: cp.Cumulative(v, data, demand=1, capacity=2),
        }[rule.kind]()
        if when:
            condition = when[0] == condition if rule.iff else cp.all(when).implies(condition)
        self.problem += condition

    def text(self):
        return repr(self.problem), [x.value() for x in self.x]

    def assigned(self):
        assert all(constraint.value() for constraint in self.problem.constraints)
        return [x.value() for x in self.x]

    def solutions(self):
        return cpmpy_solutions(self.problem.constraints, self.x)


def cpmpy_solutions(constraints, variables):
    """Each once: the solver may list one again for other values of CPMpy's own helpers."""
    found = set()
    model = importlib.import_module("cpmpy").Model(constraints)
    model.solveAll("ortools", display=lambda: found.add(tuple(int(x.value()) for x in variables)))
    return list(found)


class Pyomo(Writer):
    module = "pyomo.environ"
    kinds = tuple(
        kind
        for kind in MEANINGS
        if kind not in ("automaton", "quotient", "remainder", "cumulative")
    )

    def declare(self, domains):
        pyo = self.lib
        self.problem = model = pyo.ConcreteModel()
        model.b = pyo.Var(range(BOOLEANS), domain=pyo.Binary)
        model.truth = pyo.BooleanVar(range(BOOLEANS))
        for j in range(BOOLEANS):
            model.truth[j].associate_binary_var(model.b[j])
        model.values_of = pyo.Set(range(3), initialize=dict(enumerate(domains[BOOLEANS:])))
        model.x = pyo.Var(range(3), domain=lambda model, j: model.values_of[j])
        model.rows, model.logic = pyo.ConstraintList(), pyo.LogicalConstraintList()
        self.x = [*model.b.values(), *model.x.values()]

    def literal(self, j, value):
        return self.problem.truth[j] if value else ~self.problem.truth[j]

    def add(self, rule, v, t, when):
        pyo, data = self.lib, rule.data
        expr = importlib.import_module("pyomo.core.expr")
        j, value = rule.literals[0]

        def rows():
            return pyo.lor(*(pyo.land(v[0] == a, v[1] == b) for a, b in data))

        def apart(i, k):
            return pyo.lor(v[i] + data[i] <= v[k], v[k] + data[k] <= v[i])

        def element():
            items = enumerate([*data, v[1]])
            return pyo.lor(*(pyo.land(v[0] == k, v[2] == item) for k, item in items))

        condition = {
            "at_most": lambda: sum(v) <= data,
            "equal": lambda: 0.1 * v[0] + v[1] / 10 == 0.1 * v[2],
            "different": lambda: expr.NotEqualExpression((v[0], v[1])),
            "domain": lambda: pyo.lor(*(v[0] == each for each in data)),
            "or": lambda: pyo.atleast(1, t),
            "and": lambda: pyo.land(t[:2]),
            "xor": lambda: pyo.xor(pyo.xor(t[0], t[1]), t[2]),
            "is_or": lambda: t[0].equivalent_to(t[1] | t[2]),
            "is_and": lambda: t[0].equivalent_to(t[1] & t[2]),
            "exactly_one": lambda: pyo.exactly(1, t),
            "all_different": lambda: pyo.all_different(v),
            "element": element,
            "table": rows,
            "forbidden": lambda: ~rows(),
            "max": lambda: expr.MaxExpression((v[0], v[1], data)) == v[2],
            "min": lambda: expr.MinExpression((v[0], v[1], data)) == v[2],
            "abs": lambda: abs(v[0]) == v[1],
            "switch": lambda: (self.x[j] if value else 1 - self.x[j]) * v[0] == v[1],
            "product": lambda: v[0] * v[1] == v[2],
            "no_overlap": lambda: pyo.land(apart(0, 1), apart(0, 2), apart(1, 2)),
        }[rule.kind]()
        if when:
            condition = (pyo.equivalent if rule.iff else pyo.implies)(pyo.land(when), condition)
        is_algebraic = isinstance(condition, expr.EqualityExpression | expr.InequalityExpression)
        (self.problem.rows if is_algebraic else self.problem.logic).add(condition)

    def aim(self, objective, maximise):
        sense = self.lib.maximize if maximise else self.lib.minimize
        self.problem.cost = self.lib.Objective(expr=objective, sense=sense)

    def text(self):
        self.problem.pprint(stream := io.StringIO())
        return stream.getvalue()

    def assigned(self):
        assert [b.value for b in self.problem.truth.values()] == [
            b.value for b in self.x[:BOOLEANS]
        ]
        return [x.value for x in self.x]


class Gurobi(Writer):
    """Its functions take only variables, so each item becomes a free continuous one."""

    module = "gurobipy"
    kinds = ("at_most", "equal", "is_or", "is_and", "max", "min", "abs", "switch", "product")
    holes = reifies = False

    @staticmethod
    def most_conditions(kind):
        return int(kind in ("at_most", "equal"))

    def declare(self, domains):
        self.problem = model = gurobi_model()
        self.x = [model.addVar(vtype="B", name="b") for _ in range(BOOLEANS)]
        self.x += [model.addVar(each[0], each[-1], vtype="I") for each in domains[BOOLEANS:]]

    def named(self, expression):
        variable = self.problem.addVar(lb=-self.lib.GRB.INFINITY)
        self.problem.addConstr(variable == expression)
        return variable

    def item(self, a, j, b):
        return self.x[j] if (a, b) == (1, 0) else self.named(a * self.x[j] + b)

    def literal(self, j, value):
        return self.x[j] if value else self.named(1 - self.x[j])

    def add(self, rule, v, t, when):
        gp, data = self.lib, rule.data
        constraint = {
            "at_most": lambda: sum(v) / 4 <= data / 4,
            "equal": lambda: v[0] + v[1] == v[2],
            "is_or": lambda: t[0] == gp.or_(t[1:]),
            "is_and": lambda: t[0] == gp.and_(t[1:]),
            "max": lambda: v[2] == gp.max_(v[:2], constant=data),
            "min": lambda: v[2] == gp.min_(v[:2], constant=data),
            "abs": lambda: v[1] == gp.abs_(v[0]),
            "switch": lambda: t[0] * v[0] == v[1],
            "product": lambda: v[0] * v[1] == v[2],
        }[rule.kind]()
        for j, value in rule.when:
            constraint = (self.x[j] == value) >> constraint
        self.problem.addConstr(constraint)

    def aim(self, objective, maximise):
        self.problem.setObjective(objective, -1 if maximise else 1)

    def text(self):
        self.problem.update()
        return self.problem.Fingerprint

    def assigned(self):
        return [x.Start for x in self.x]


def gurobi_model():
    gp = pytest.importorskip("gurobipy")
    try:
        return gp.Model(env=gp.Env(params={"OutputFlag": 0}))
    except gp.GurobiError as error:
        pytest.skip(f"gurobipy has no licence: {error}")


WRITERS = [CpSat, Cpmpy, Pyomo, Gurobi]
