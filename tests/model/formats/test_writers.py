"""Random models, written by each library that is installed, must come back with the same points."""

import itertools
import math
import shutil
import subprocess
from dataclasses import dataclass

import numpy as np
import pytest

import truedraw as td
from truedraw.model.pulp_io import add_variable

MODELS = 6
# Names that are sections of one format or the other, or that look like an exponent.
NAMES = ["name", "end", "bin", "RHS", "e1", "x_1", "bounds", "st", "general", "max", "y"]


@dataclass
class Case:
    """The first variable is binary. Each row is (coefficients, low, high)."""

    names: list
    bounds: list
    costs: list
    maximise: bool
    rows: list
    indicators: list  # (the first variable's value, coefficients, high)

    def costs_by_point(self):
        def total(coefficients, x):
            return round(float(np.dot(coefficients, x)), 9)

        return {
            x: total(self.costs, x) * (-1 if self.maximise else 1)
            for x in itertools.product(*(range(low, high + 1) for low, high in self.bounds))
            if all(low <= total(a, x) <= high for a, low, high in self.rows)
            and all(x[0] != on or total(a, x) <= high for on, a, high in self.indicators)
        }


def random_case(seed, indicators):
    rng = np.random.default_rng(seed)
    bounds = [
        (0, 1),
        *((int(low), int(low + rng.integers(1, 4))) for low in rng.integers(-4, 2, 3)),
    ]
    inside = [rng.integers(low, high + 1) for low, high in bounds]

    def row(below, above):
        a = rng.choice([-3, -1, -0.5, 1, 2], 4)
        return a.tolist(), float(a @ inside - below), float(a @ inside + above)

    rows = [row(math.inf, 2), row(2, math.inf), row(2, 3)]
    switched = [row(math.inf, 0) for _ in range(2 * indicators)]
    return Case(
        names=rng.choice(NAMES, 4, replace=False).tolist(),
        bounds=bounds,
        costs=rng.choice([-2.0, 1.0, 3.5], 4).tolist(),
        maximise=bool(seed % 2),
        rows=rows,
        indicators=[(on, a, high) for on, (a, _, high) in enumerate(switched)],
    )


def dot(coefficients, variables):
    return sum(a * x for a, x in zip(coefficients, variables, strict=True))


def inequalities(case, x):
    for a, low, high in case.rows:
        if low > -math.inf:
            yield dot(a, x) >= low
        if high < math.inf:
            yield dot(a, x) <= high


def write_pulp(case, path):
    import pulp

    problem = pulp.LpProblem("p", pulp.LpMaximize if case.maximise else pulp.LpMinimize)
    pairs = zip(case.names, case.bounds, strict=True)
    x = [add_variable(problem, name, *bounds, "Integer") for name, bounds in pairs]
    problem += dot(case.costs, x)
    for inequality in inequalities(case, x):
        problem += inequality
    (problem.writeLP if path.suffix == ".lp" else problem.writeMPS)(str(path))


def write_highs(case, path):
    import highspy

    highs = highspy.Highs()
    highs.silent()
    for name, (low, high), cost in zip(case.names, case.bounds, case.costs, strict=True):
        highs.addVariable(low, high, cost, highspy.HighsVarType.kInteger, name)
    for a, low, high in case.rows:
        highs.addRow(low, high, 4, np.arange(4), np.array(a))
    if case.maximise:
        highs.changeObjectiveSense(highspy.ObjSense.kMaximize)
    highs.writeModel(str(path))


def write_glpk(case, path):
    if not shutil.which("glpsol"):
        pytest.skip("needs glpsol")
    source = path.with_name("source.mod")
    terms = [" + ".join(f"({a}) * v{j}" for j, a in enumerate(row[0])) for row in case.rows]
    sign = -1 if case.maximise else 1  # GLPK's MPS files do not record the sense
    lines = [f"var v{j} integer >= {low} <= {high};" for j, (low, high) in enumerate(case.bounds)]
    lines += ["minimize o: " + " + ".join(f"({sign * c}) * v{j}" for j, c in enumerate(case.costs))]
    lines += [f"; a: {terms[0]} <= {case.rows[0][2]}; b: {terms[1]} >= {case.rows[1][1]};"]
    lines += [f"c: {case.rows[2][1]} <= {terms[2]} <= {case.rows[2][2]}; end;\n"]
    source.write_text("\n".join(lines))
    flag = "--wlp" if path.suffix == ".lp" else "--wmps"
    subprocess.run(["glpsol", "-m", source, "--check", flag, path], check=True, capture_output=True)
    return [f"v{j}" for j in range(4)]


def write_gurobi(case, path):
    gurobipy = pytest.importorskip("gurobipy")
    with gurobipy.Env(params={"OutputFlag": 0}) as env, gurobipy.Model(env=env) as model:
        names = [*case.names[:2], "x[a-b,1]", "2-x"]
        x = [
            model.addVar(low, high, vtype="I" if j else "B", name=names[j])
            for j, (low, high) in enumerate(case.bounds)
        ]
        model.setObjective(dot(case.costs, x), -1 if case.maximise else 1)
        model.addConstr(dot(case.rows[0][0], x) <= case.rows[0][2]).Lazy = 2
        model.addConstr(dot(case.rows[1][0], x) >= case.rows[1][1])
        model.addRange(dot(case.rows[2][0], x), *case.rows[2][1:])
        for on, a, high in case.indicators:
            model.addGenConstrIndicator(x[0], on, dot(a, x) <= high)
        model.write(str(path))
    return names


def write_cplex(case, path):
    cplex = pytest.importorskip("cplex")
    names = ["name", "x(1,2)", "y", "z"]  # CPLEX renames every variable if it dislikes one
    with cplex.Cplex() as model:
        model.set_results_stream(None)
        model.set_warning_stream(None)
        lower, upper = map(list, zip(*case.bounds, strict=True))
        model.variables.add(case.costs, lower, upper, "BIII", names)
        model.objective.set_sense(-1 if case.maximise else 1)
        (first, _, cap), (second, floor, _), (third, low, high) = case.rows
        rows = model.linear_constraints
        rows.advanced.add_lazy_constraints([[names, first]], "L", [cap])
        rows.add([[names, second], [names, third]], "GR", [floor, low], [0, high - low])
        for on, a, high in case.indicators:
            model.indicator_constraints.add([names, a], "L", high, 0, 1 - on)
        model.write(str(path))
    return names


def write_scip(case, path):
    model = pytest.importorskip("pyscipopt").Model()
    model.hideOutput()
    x = [
        model.addVar(case.names[j], "I" if j else "B", low, high)
        for j, (low, high) in enumerate(case.bounds)
    ]
    model.setObjective(dot(case.costs, x), "maximize" if case.maximise else "minimize")
    for a, low, high in case.rows:
        model.addCons((dot(a, x) >= low) <= high)
    for on, a, high in case.indicators:
        model.addConsIndicator(dot(a, x) <= high, x[0], activeone=bool(on), name=f"switch{on}")
    model.writeProblem(str(path), verbose=False)


def write_pyomo(case, path):
    pyomo = pytest.importorskip("pyomo.environ")
    model = pyomo.ConcreteModel()
    model.x = pyomo.Var(range(4), domain=pyomo.Integers, bounds=dict(enumerate(case.bounds)))
    x = list(model.x.values())
    sense = pyomo.maximize if case.maximise else pyomo.minimize
    model.cost = pyomo.Objective(expr=dot(case.costs, x), sense=sense)
    model.rows = pyomo.ConstraintList()
    for a, low, high in case.rows:
        model.rows.add((low, dot(a, x), high))
    model.write(str(path), io_options={"symbolic_solver_labels": True})
    return [f"x({j})" for j in range(4)]


def write_ortools(case, path):
    model = pytest.importorskip("ortools.linear_solver.python.model_builder").Model()
    x = [model.new_int_var(*bounds, case.names[j]) for j, bounds in enumerate(case.bounds)]
    (model.maximize if case.maximise else model.minimize)(dot(case.costs, x))
    for a, low, high in case.rows:
        model.add_linear_constraint(dot(a, x), low, high)
    for on, a, high in case.indicators:
        model.add_enforced(dot(a, x) <= high, x[0], bool(on))
    export = model.export_to_lp_string if path.suffix == ".lp" else model.export_to_mps_string
    path.write_text(export())


WRITERS = [write_pulp, write_highs, write_glpk, write_gurobi, write_cplex, write_scip]
WRITERS += [write_pyomo, write_ortools]


def costs_by_point(model, names):
    """A writer may add a continuous slack to a ranged row, and its bounds are the range."""
    columns = [model.names.index(name) for name in names]
    assert sorted(columns) == np.flatnonzero(model.integer).tolist()
    ranges = [range(int(model.lower[j]), int(model.upper[j]) + 1) for j in columns]
    x = np.array(list(itertools.product(*ranges)))
    A = model.A.toarray()
    ends = [A[:, ~model.integer] * side[~model.integer] for side in (model.lower, model.upper)]
    activity = x @ A[:, columns].T
    holds = activity + np.minimum(*ends).sum(axis=1) <= model.row_upper
    holds &= activity + np.maximum(*ends).sum(axis=1) >= model.row_lower
    x = x[holds.all(axis=1)]
    return dict(zip(map(tuple, x.tolist()), (x @ model.objective[columns]).tolist(), strict=True))


@pytest.mark.parametrize("extension", ["lp", "mps"])
@pytest.mark.parametrize("write", WRITERS)
def test_round_trip(tmp_path, write, extension):
    has_indicators = write in (write_gurobi, write_cplex, write_scip)
    has_indicators |= (write, extension) == (write_ortools, "lp")
    path = tmp_path / f"model.{extension}"
    for seed in range(MODELS):
        case = random_case(seed, has_indicators)
        names = write(case, path) or case.names
        truth = case.costs_by_point()
        assert costs_by_point(td.read(path), names) == truth, path.read_text()
    assert td.count(path) == len(truth)
