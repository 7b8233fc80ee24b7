"""The ways to compile a program. Each wins on some models by orders of magnitude."""

from functools import partial

import numpy as np

from truedraw._core import kernels
from truedraw._limits import Limits
from truedraw.engine import costs
from truedraw.engine.refiners.compiling import Compiler
from truedraw.engine.structure import Structure
from truedraw.engine.tables.digits import Digits
from truedraw.program.program import Program
from truedraw.program.target import Target

_SHAPE_HANDICAPS = (1.0, 4.0, 8.0, 16.0, 16.0, 16.0)  # by the rank of the shape
_LONGEST_CLIQUE = 30  # a longer row only links each variable to the next, in a decomposition
_LONG_ROW = 20  # terms. If rows are longer on average, little propagates, and nothing falls apart
_LONG_ROW_HANDICAP = 4.0
# The most units of decomposition: some to begin with, more for each term, and a ceiling.
_SEARCH_ORDERING = (10**5, 300, 5 * 10**7)
_ELIMINATION_ORDERING = (10**6, 6000, 5 * 10**8)


class TableCompiler(Compiler):
    """Bottom up, along one of the program's shapes."""

    price = costs.TABLE_UNIT

    def __init__(self, structure: Structure, target: Target, rank: int) -> None:
        super().__init__(structure, target)
        self._rank = rank
        self.prior = _SHAPE_HANDICAPS[rank]
        self.setup_work = costs.SHAPE_TERM * structure.program.A.nnz

    @property
    def digits(self) -> Digits:
        return self.structure.layout.digits

    def start(self, limits: Limits) -> kernels.Compilation | None:
        shapes = self.structure.layout.shapes(limits)
        return kernels.Tables(shapes[self._rank]) if self._rank < len(shapes) else None


class Eliminator(Compiler):
    """Bottom up, by variable elimination."""

    price = costs.ELIMINATION_UNIT

    def __init__(self, structure: Structure, target: Target) -> None:
        super().__init__(structure, target)
        self._planning = _ordering_work(structure.program, *_ELIMINATION_ORDERING)
        self.setup_work = self._planning * self.price

    def start(self, limits: Limits) -> kernels.Compilation | None:
        structure = self.structure
        plan = partial(kernels.Elimination, structure.rows, structure.definitions, self._planning)
        return limits.wait_for(plan, structure.program.A.nnz)


class Searcher(Compiler):
    """Top down: along a tree decomposition, or else where it fails first.

    It alone can search over hidden integers, and so sum them out.
    """

    price = costs.SEARCH_UNIT
    rivals_share = 0.4  # since its forecasts are rough

    def __init__(self, structure: Structure, target: Target, fail_first: bool) -> None:
        super().__init__(structure, target)
        self._fail_first = fail_first
        self.prior = 2.0 if fail_first else 1.0
        height, _ = structure.program.A.shape
        if not target.extension and structure.program.A.nnz > _LONG_ROW * height:
            self.prior *= _LONG_ROW_HANDICAP
        self.setup_work = costs.NUMPY_STEP + 2 * costs.SEARCH_TERM * structure.program.A.nnz
        if not fail_first:
            most_work = _ordering_work(structure.program, *_SEARCH_ORDERING)
            self.setup_work += costs.ORDERING_UNIT * most_work / 2

    @property
    def leaves_hidden(self) -> bool:
        return self.target.extension is not None and self._with_hidden is None

    @property
    def _with_hidden(self) -> Program | None:
        return self.target.extension.program if self.target.extension else None

    def start(self, limits: Limits) -> kernels.Compilation:
        sampled = self.structure.program.size
        program = self._with_hidden or self.structure.program
        rows = self.structure.rows if program is self.structure.program else program.compiled()
        visible = (np.arange(program.size) < sampled).astype(np.uint8)
        if program.size > sampled:
            visible = kernels.determined(rows, visible)
        if self._fail_first:
            return kernels.Search(rows, sampled, visible, np.zeros(0))
        most_work = _ordering_work(program, *_SEARCH_ORDERING)
        decompose = partial(kernels.elimination_order, rows, visible, _LONGEST_CLIQUE, most_work)
        order = limits.wait_for(decompose, program.A.nnz)
        return kernels.Search(rows, sampled, visible, np.argsort(order).astype(float))


class Enumerator(Compiler):
    """Lists the solutions of the network, by a search on its finite domains."""

    phase = "listing solutions"
    price = costs.ENUMERATION_UNIT
    rivals_share = 0.4  # since its forecasts are rough

    def __init__(self, structure: Structure, target: Target) -> None:
        super().__init__(structure, target)
        self.prior = structure.network_handicap
        self.setup_work = structure.network_work

    def start(self, limits: Limits) -> kernels.Compilation | None:
        network = self.structure.network(limits)
        if network is None or not network.has_structure:
            return None
        return limits.wait_for(partial(kernels.Enumeration, network.kernel), network.terms)


def _ordering_work(program: Program, least: int, each_term: int, most: int) -> int:
    return int(min(least + each_term * program.A.nnz, most))


def compilers(structure: Structure, target: Target) -> list[Compiler]:
    searchers = [Searcher(structure, target, fail_first) for fail_first in (False, True)]
    if not structure.program.A.nnz:
        return [*searchers]
    tables = [TableCompiler(structure, target, rank) for rank in range(len(_SHAPE_HANDICAPS))]
    return [*tables, *searchers, Eliminator(structure, target), Enumerator(structure, target)]
