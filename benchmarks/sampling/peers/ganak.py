"""Ganak, an exact model counter."""

from pyganak import Counter

from benchmarks.sampling.peers.binary import binary
from benchmarks.sampling.peers.cnf import clauses


def count(model):
    program = binary(model)
    counter = Counter()
    counter.add_clauses(clauses(program, for_counting=True))
    counter.set_sampling_set(range(1, program.size + 1))
    return counter.count()
