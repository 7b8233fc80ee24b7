"""Run other people's scripts, unchanged, and keep the first model that each one solves.

Each model goes to the output folder, as a CPMpy pickle or a CP-SAT proto in text, with a row in
index.csv on what its own solver makes of it. Times are CPU seconds with one worker, translation
included, and a blank means that the limit came first. The scripts run with your rights: read them.
"""

import argparse
import json
import os
import random
import runpy
import shutil
import signal
import sys
import tempfile
import time
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path

import cpmpy as cp
import numpy as np
from cpmpy.solvers.ortools import CPM_ortools
from ortools.sat.colab import visualization
from ortools.sat.python import cp_model

from benchmarks.sampling.outside.saved import (
    Cpmpy,
    CpSat,
    forked,
    is_chosen,
    load,
    read_index,
    warm_up,
    write_index,
)

SCRIPT_LIMIT, SOLVE_LIMIT, LIST_LIMIT = 20, 1, 3
UNBOUNDED = 2**31 - 1  # both libraries demand bounds, so people write INT32_MAX or more for none


def intercept_cpmpy(keep, keep_native):
    """Call `keep(model)` in place of a solve, with all that the solver was given.

    If the script also wrote to the solver's own CP-SAT model, only that is whole: `keep_native`.
    """
    build, add, objective = CPM_ortools.__init__, CPM_ortools.add, CPM_ortools.objective

    def size(solver):
        return len(solver.ort_model.proto.constraints)

    @contextmanager
    def unrecorded(solver):  # a solver also adds constraints of its own
        given, solver.given = solver.given, cp.Model()
        posted, before = solver.posted, size(solver)
        yield
        solver.given, solver.posted = given, posted + size(solver) - before

    def recording_build(solver, *arguments, **options):
        solver.given, solver.posted = cp.Model(), 0
        build(solver, *arguments, **options)

    def recording_add(solver, constraints):
        solver.given.add(constraints)
        with unrecorded(solver):
            return add(solver, constraints)

    def recording_objective(solver, expr, minimize):
        solver.given.objective_, solver.given.objective_is_min = expr, minimize
        with unrecorded(solver):
            return objective(solver, expr, minimize)

    def solve(solver, *_, assumptions=None, **__):
        solver.add([] if assumptions is None else list(assumptions))
        if size(solver) > solver.posted:
            keep_native(solver.ort_model)
        keep(solver.given)

    CPM_ortools.__init__, CPM_ortools.objective = recording_build, recording_objective
    CPM_ortools.add = CPM_ortools.__add__ = recording_add
    CPM_ortools.solve = CPM_ortools.solveAll = solve
    cp.Model.solve = cp.Model.solveAll = lambda model, *_, **__: keep(model)


def intercept_cp_sat(keep):
    """Call `keep(model)` in place of a solve. Older samples find the names that they knew."""
    sys.modules["ortools.sat.python.visualization"] = visualization
    for name in ("solve", "Solve", "SolveWithSolutionCallback", "SearchForAllSolutions"):
        setattr(cp_model.CpSolver, name, lambda _, model, *__, **___: keep(model))


def refuse_network(event, _):
    if event in ("socket.connect", "socket.getaddrinfo", "webbrowser.open"):
        raise PermissionError("needs the network")


def run_notebook(path):
    """Run the code cells in order, without their shell and magic lines."""
    scope = {"__name__": "__main__", "display": print}
    for cell in json.loads(path.read_text())["cells"]:
        if cell["cell_type"] == "code":
            lines = "".join(cell["source"]).splitlines()
            exec("\n".join(x for x in lines if not x.lstrip().startswith(("!", "%"))), scope)


def run_script(finish, script, stem):
    """Run a script until it solves a model. Save that, and finish with its library."""

    def keep_cpmpy(model):
        model.to_file(f"{stem}{Cpmpy.suffix}")
        finish(Cpmpy.library)

    def keep_cp_sat(model):
        Path(f"{stem}{CpSat.suffix}").write_text(str(model.proto))
        finish(CpSat.library)

    intercept_cpmpy(keep_cpmpy, keep_cp_sat)
    intercept_cp_sat(keep_cp_sat)
    sys.addaudithook(refuse_network)
    for stream in range(3):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    os.environ.update(MPLBACKEND="Agg", PLOTLY_RENDERER="json")
    os.chdir(script.parent)
    sys.argv = [script.name]
    sys.path.insert(0, str(script.parent))
    random.seed(0)
    np.random.seed(0)  # noqa: NPY002 (the scripts draw their data from it)
    if script.suffix == ".ipynb":
        run_notebook(script)
    else:
        runpy.run_path(str(script), run_name="__main__")
    finish(None, "solves nothing")


def describe(_, folder, row):
    bounds = load(folder, row).bounds()
    bounded = all(low > -UNBOUNDED and high < UNBOUNDED for low, high in bounds)
    return {"variables": len(bounds), "bounded": bounded}


def ask_solver(_, folder, row, question, limit):
    saved = load(folder, row)
    signal.setitimer(signal.ITIMER_PROF, limit)  # loading is not timed
    start = time.process_time()
    answer = question(saved)
    return answer, round(time.process_time() - start, 3)


def measure(folder, row):
    """Fill in what the model's own solver makes of it."""

    def ask(question, limit):
        status, result = forked(ask_solver, folder, row, question, limit, limit=SCRIPT_LIMIT)
        if status not in ("ok", "time limit"):
            row["status"] = f"own solver: {status}"
        return result or (None, None)

    row["status"], description = forked(describe, folder, row, limit=SCRIPT_LIMIT)
    row.update(description or {})
    row["feasible"], row["first_seconds"] = ask(lambda x: x.solve(optimise=False), SOLVE_LIMIT)
    _, row["solve_seconds"] = ask(lambda x: x.solve(optimise=True), SOLVE_LIMIT)
    row["solutions"], row["list_seconds"] = ask(lambda x: x.count(), LIST_LIMIT)
    if row["feasible"] is None and row["solutions"] is not None:
        row["feasible"] = row["solutions"] > 0


def capture(script, name, folder):
    held_out = int(sha256(script.name.encode()).hexdigest(), 16) % 3 == 0
    row = {"name": name, "set": "held out" if held_out else "tuning"}
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copytree(script.parent, scratch, dirs_exist_ok=True)  # for its data and modules
        row["status"], row["library"] = forked(
            run_script, Path(scratch, script.name), folder / name, limit=SCRIPT_LIMIT
        )
    if row["library"]:
        measure(folder, row)
    return row


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scripts", type=Path, help="a folder of scripts and notebooks")
    parser.add_argument("output", type=Path, help="a folder for the models and index.csv")
    parser.add_argument("names", nargs="*", help="redo only the names that contain one of these")
    options = parser.parse_args()
    folder = options.output.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    rows = {row["name"]: row for row in read_index(folder)} if options.names else {}
    warm_up()
    for script in sorted(options.scripts.rglob("*")):
        name = ".".join(script.relative_to(options.scripts).parts).replace(" ", "_")
        if script.suffix in (".py", ".ipynb") and is_chosen(name, options.names):
            rows[name] = capture(script, name, folder)
            write_index(folder, rows.values())
            print(name, rows[name]["status"], flush=True)


if __name__ == "__main__":
    main()
