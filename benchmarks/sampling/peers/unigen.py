"""UniGen: hashing with a guarantee of near-uniformity, at its default tolerance."""

import numpy as np
from pyunigen import Sampler

from benchmarks.sampling.peers.binary import binary
from benchmarks.sampling.peers.cnf import clauses


def sample(model, n, seed):
    program = binary(model)
    formula = clauses(program)
    done, counted = 0, {}
    while done < n:
        # A Sampler draws once, so batches double, and each is given the first one's count.
        sampler = Sampler(seed=seed + done + 1)
        for clause in formula:
            sampler.add_clause(clause)
        size = min(max(1, done), n - done)
        cells, hashes, points = sampler.sample(size, range(1, program.size + 1), **counted)
        counted = {"cell_hash_count": (cells, hashes)}
        done += size
        yield program.decode([np.array(sorted(point, key=abs)) > 0 for point in points[:size]])
