"""Each way to an envelope, forced on one target."""

import math

import pytest

from truedraw._limits import Limits
from truedraw.engine.refiners import compilers, relaxing
from truedraw.engine.refiners.shuffling import Shuffler
from truedraw.engine.refiners.splitting import Splitter

LIMITS = Limits()


def boxed(planner, steps):
    splitter = Splitter(planner.structure, planner.target)
    for _ in range(steps):
        splitter.next_work = 2e6  # a few rounds of cuts, which leave some boxes wide
        splitter.refine(LIMITS) or splitter.refine(LIMITS)
    return splitter.envelope


def flat(planner):
    return boxed(planner, 1)


def tilted(planner):
    return boxed(planner, 2)


def split(planner):
    return boxed(planner, 3)


def product(planner):
    return relaxing.Relaxer(planner.structure, planner.target).refine(LIMITS)


def partly_compiled(planner):
    """The largest tables that relax some row."""
    for edges in (64, 32, 16, 8, 6, 4):
        relaxer = relaxing.Relaxer(planner.structure, planner.target)
        if relaxer.refine(LIMITS).relaxed is None:
            return product(planner)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(relaxing, "_FIRST_JOIN_EDGES", edges)
            envelope, _ = relaxer._build(0, LIMITS)
        if envelope.envelope.relaxed:
            break
    return envelope.envelope


def finished(compiler):
    """None if that compiler does not apply."""
    envelope = None
    while compiler.next_work < math.inf:
        envelope = compiler.refine(LIMITS)
    return envelope


def tables(planner):
    return finished(compilers.TableCompiler(planner.structure, planner.target, 0))


def eliminated(planner):
    return finished(compilers.Eliminator(planner.structure, planner.target)) or tables(planner)


def searcher(structure, target, is_thorough=False):
    rows = compilers.SearchRows(structure, target)
    return compilers.Searcher(structure, target, rows, is_thorough)


def searched(planner):
    return finished(searcher(planner.structure, planner.target))


def simplified_and_searched(planner):
    return finished(searcher(planner.structure, planner.target, is_thorough=True))


def enumerated(planner):
    """This and the next two give None for a model with no structure."""
    return finished(compilers.Enumerator(planner.structure, planner.target))


def shuffled(planner):
    return Shuffler(planner.structure, planner.target).refine(LIMITS)


def shuffled_with_lists(planner):
    return finished(Shuffler(planner.structure, planner.target))


EXACT_WAYS = [tables, eliminated, searched, simplified_and_searched]
WAYS = [tilted, split, product, partly_compiled, *EXACT_WAYS]
