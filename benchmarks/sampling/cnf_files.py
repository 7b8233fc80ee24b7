"""Public CNF files: counting beside Ganak and d4, and what 1,000 samples cost on top."""

from dataclasses import replace
from importlib import import_module

import numpy as np

import truedraw as td
from benchmarks import harness
from benchmarks.sampling import families
from benchmarks.sampling.counts import published

PEERS = {"ganak": "pyganak", "d4": "py_d4"}


def formula(model):
    """The clauses of a model that was read from CNF, its size, and the variables that count."""
    A = model.A
    literals = np.split(((A.indices + 1) * np.sign(A.data)).astype(int), A.indptr[1:-1])
    shown = set(model.over or model.names)
    numbers = [j + 1 for j, name in enumerate(model.names) if name in shown]
    # A clause with both literals of a variable has lost them as a row, and always holds.
    pairs = zip(literals, model.row_lower, strict=True)
    clauses = [clause.tolist() for clause, low in pairs if low > -np.sum(clause < 0)]
    return clauses, len(model.names), numbers


def compute(file, job):
    """No clock covers reading the file."""
    model = families.from_file(file)
    if job in PEERS:
        peer, arguments = import_module(f"benchmarks.sampling.peers.{job}"), formula(model)
        yield
        yield peer.count_clauses(*arguments)
        return
    model = replace(model, log_weight=0 * model.log_weight)
    harness.import_everything()
    yield
    yield td.count(model) if job == "truedraw" else len(td.sample(model, 1000, seed=0))


def measure(file, known, peers, limit):
    """Seconds for each job that ends in time with the right answer."""
    answers = dict.fromkeys(["truedraw", *peers], known) | ({"samples": 1000} if known else {})
    row = {"family": file, "limit": limit}
    for job, answer in answers.items():
        run = harness.run(compute, file, job, limit=limit)
        row[f"{job}_seconds"] = run.times[0] if run.items == [answer] else ""
    return row


def main():
    options = harness.parser(__doc__, limit=15).parse_args()
    peers = [name for name, package in PEERS.items() if harness.installed(package)]
    cases = [
        (file, known, peers, options.limit)
        for file, quantity, known in published()
        if quantity == "count" and file.endswith((".cnf", ".dimacs"))
    ]
    cases = cases[:1] if options.quick else cases
    harness.collect("cnf_files", ("family",), measure, cases, quick=options.quick)


if __name__ == "__main__":
    main()
