"""CMSGen: a SAT solver with random decisions. Fast, with no guarantee of uniformity."""

from pycmsgen import Solver

from benchmarks.sampling.peers.binary import binary
from benchmarks.sampling.peers.cnf import clauses


def sample(model, n, seed):
    program = binary(model)
    solver = Solver(seed=seed)
    solver.add_clauses(clauses(program))

    def point():
        return solver.solve()[1][1 : program.size + 1]

    yield program.decode([point()])
    for done in range(1, n, 50):
        yield program.decode([point() for _ in range(min(50, n - done))])
