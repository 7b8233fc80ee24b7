"""The saved models, their index, and a process for each job on them."""

import csv
import multiprocessing
import os
import signal

import cpmpy as cp
from cpmpy.solvers.ortools import CPM_ortools
from cpmpy.solvers.solver_interface import ExitStatus
from cpmpy.transformations.get_variables import get_variables
from ortools.sat.python import cp_model

COLUMNS = (
    *("name", "library", "set", "status", "variables", "bounded", "feasible"),
    *("first_seconds", "solve_seconds", "solutions", "list_seconds"),
)


class Cpmpy:
    """A saved CPMpy model, and its default solver."""

    library, suffix = "cpmpy", ".pickle"

    def __init__(self, path):
        self.model = cp.Model.from_file(path)
        objective = getattr(self.model.objective_, "vars", self.model.objective_)
        self.variables = get_variables([self.model.constraints, objective])

    def bounds(self):
        return [(x.lb, x.ub) for x in self.variables]

    def solve(self, optimise):
        """Whether there is a solution."""
        model = self.model if optimise else cp.Model(self.model.constraints)
        return bool(CPM_ortools(model).solve(num_workers=1))

    def count(self):
        solver, seen = CPM_ortools(cp.Model(self.model.constraints)), set()
        solver.user_vars.update(self.variables)  # some may be in the objective alone
        solver.solver_vars(self.variables)
        solver.solveAll(
            display=lambda: seen.add(tuple(x.value() for x in self.variables)), num_workers=1
        )
        if solver.status().exitstatus not in (ExitStatus.OPTIMAL, ExitStatus.UNSATISFIABLE):
            raise RuntimeError(solver.status())
        return len(seen)

    def accepts_assignment(self):
        """Whether the values that the variables now hold are a solution."""
        fixed = [x == int(x.value()) for x in self.variables]
        return bool(CPM_ortools(cp.Model(self.model.constraints, fixed)).solve(num_workers=1))


class CpSat:
    """A saved CP-SAT model, and its solver."""

    library, suffix = "cp-sat", ".pbtxt"

    def __init__(self, path):
        self.model = cp_model.CpModel()
        if not self.model.proto.parse_text_format(path.read_text()):
            raise ValueError(f"{path} is not a CP-SAT model")

    def bounds(self):
        return [(min(x.domain), max(x.domain)) for x in self.model.proto.variables]

    def solve(self, optimise):
        """Whether there is a solution."""
        return self._run(optimise=optimise)

    def count(self):
        seen = set()

        class Collector(cp_model.CpSolverSolutionCallback):
            def on_solution_callback(self):
                seen.add(tuple(self.response_proto.solution))

        self.model.clear_hints()
        self._run(Collector(), enumerate_all_solutions=True)
        return len(seen)

    def accepts_assignment(self):
        """Whether the hints leave no variable free, and are a solution."""
        free = {j for j, (low, high) in enumerate(self.bounds()) if low < high}
        hinted = set(self.model.proto.solution_hint.vars)
        return free <= hinted and self._run(fix_variables_to_their_hinted_value=True)

    def _run(self, callback=None, optimise=False, **parameters):
        model, solver = self.model.clone(), cp_model.CpSolver()
        if not optimise:
            model.clear_objective()
        for name, value in {"num_workers": 1, **parameters}.items():
            setattr(solver.parameters, name, value)
        status = solver.solve(model, callback)
        if status not in (cp_model.OPTIMAL, cp_model.INFEASIBLE):
            raise RuntimeError(solver.status_name(status))
        return status == cp_model.OPTIMAL


KINDS = {kind.library: kind for kind in (Cpmpy, CpSat)}


def load(folder, row):
    kind = KINDS[row["library"]]
    return kind(folder / (row["name"] + kind.suffix))


def forked(job, *arguments, limit):
    """("ok", what `job` returns or sends to `finish`), or (why it stopped, None).

    The job has a process of its own, and `limit` CPU seconds.
    """
    context = multiprocessing.get_context("fork")
    reader, writer = context.Pipe(duplex=False)

    def finish(result, status="ok"):
        writer.send((status, result))
        os._exit(0)  # which no `except` in a script can catch

    def work():
        signal.setitimer(signal.ITIMER_PROF, limit)  # its signal ends the process
        try:
            finish(job(finish, *arguments))
        except BaseException as error:
            finish(None, " ".join(f"{type(error).__name__}: {error}".split())[:200])

    worker = context.Process(target=work)
    worker.start()
    writer.close()
    try:
        return reader.recv() if reader.poll(10 + 5 * limit) else ("time limit", None)
    except EOFError:
        worker.join()
        return "time limit" if worker.exitcode == -signal.SIGPROF else "crashed", None
    finally:
        worker.kill()
        worker.join()
        reader.close()


def warm_up():
    """Load what the solvers load on first use, so that no fork pays for it."""
    cp.Model(cp.AllDifferent(cp.intvar(0, 1, shape=2, name="x"))).solve("ortools", num_workers=1)


def read_index(folder):
    with (folder / "index.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def write_index(folder, rows):
    with (folder / "index.csv").open("w", newline="") as file:
        index = csv.DictWriter(file, COLUMNS)
        index.writeheader()
        index.writerows(rows)


def is_chosen(name, parts):
    return not parts or any(part in name for part in parts)
