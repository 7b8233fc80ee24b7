"""Ganak, an exact model counter."""

from pyganak import Counter

from benchmarks.sampling.peers.binary import binary
from benchmarks.sampling.peers.cnf import clauses


def count(model):
    program = binary(model)
    return count_clauses(clauses(program, for_counting=True), 0, range(1, program.size + 1))


def count_clauses(formula, size, shown):
    counter = Counter()
    counter.add_clauses(formula + [[v, -v] for v in shown if v == size])  # it may be in no clause
    counter.set_sampling_set(shown)
    return counter.count()
