"""Rows as clauses. Variables 1..size are the bits; later ones are the encoding's own."""

from itertools import combinations

from pysat import card, pb
from pysat.card import CardEnc
from pysat.formula import IDPool
from pysat.pb import PBEnc

from benchmarks.sampling.peers.binary import fold, reach


def clauses(program, *, for_counting=False):
    """Clauses and at-most-one rows directly; other rows by totalizers and polynomial watchdogs.

    Of PySAT's encodings those two sampled fastest. For counting, the other rows become decision
    diagrams, whose variables the bits determine.
    """
    if program.log_weight.any():
        raise NotImplementedError("takes no weights")
    pool = IDPool(start_from=program.size + 1)
    true = pool.id()
    formula = [[true]]

    def if_then_else(bit, high, low):
        if high == low:
            return high
        x, node = bit + 1, pool.id()
        formula.extend([[-x, -high, node], [-x, high, -node], [x, -low, node], [x, low, -node]])
        formula.extend([[-high, -low, node], [high, low, -node]])  # implied, and propagate sooner
        return node

    for row in program.rows:
        bits, coefficients, lower, upper = row
        # The same row over literals with positive weights, whose sum lies in 0..total.
        least, most = reach(coefficients)
        lower, upper, total = lower - least, upper - least, most - least
        literals = [b + 1 if a > 0 else -b - 1 for b, a in zip(bits, coefficients, strict=True)]
        weights = [abs(a) for a in coefficients]
        if set(weights) == {1} and lower in (0, 1) and upper in (1, total - 1, total):
            if lower == 1:
                formula.append(literals)
            if upper == 1:
                formula.extend([-a, -b] for a, b in combinations(literals, 2))
            elif upper == total - 1:
                formula.append([-literal for literal in literals])
        elif for_counting:
            formula.append([fold(row, if_then_else, true, -true)])
        else:
            if upper < total:
                formula += at_most(literals, weights, upper, pool)
            if lower > 0:
                formula += at_most([-x for x in literals], weights, total - lower, pool)
    return formula


def at_most(literals, weights, bound, pool):
    if set(weights) == {1}:
        return CardEnc.atmost(literals, bound, vpool=pool, encoding=card.EncType.totalizer).clauses
    return PBEnc.leq(literals, weights, bound, vpool=pool, encoding=pb.EncType.watchdog).clauses
