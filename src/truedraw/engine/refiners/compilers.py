"""The ways to compile a program. Each wins on some models by orders of magnitude.

Each class is a `Compiler`: it starts one kernel, and states that kernel's prices. A lower
*handicap* earns a compiler more of the work. `limits.wait_for(job, terms)` runs a set-up of that
size which cannot check the clock itself.
"""

from collections.abc import Iterator
from functools import partial

from truedraw._core import kernels
from truedraw._limits import Limits
from truedraw.engine import costs
from truedraw.engine.refiners.compiling import Compiler
from truedraw.engine.structure import Structure
from truedraw.engine.tables.digits import Digits
from truedraw.program.clauses import simplified
from truedraw.program.program import Program
from truedraw.program.target import Target

_SHAPE_HANDICAPS = (1.0, 4.0, 8.0, 16.0, 16.0)  # by the rank of the shape
# In branching, the centre of a tree decomposition counts as at least so many open rows.
_TREE_WEIGHT = 1000.0
_MAX_SIMPLIFYING_WORK = 1e9  # caps the work that is charged for simplifying
_START_PASSES = 10  # starting a search costs as much as so many passes over its rows
# With more terms than this in the average row, little propagates and few components split off.
_LONG_ROW = 20
_LONG_ROW_HANDICAP = 4.0
# Budgets for finding a tree decomposition, in the kernel's units: (base, for each term, cap).
_SEARCH_ORDERING = (10**4, 100, 5 * 10**7)
_THOROUGH_ORDERING = (10**5, 3000, 5 * 10**7)
_ELIMINATION_ORDERING = (10**6, 6000, 5 * 10**8)


class TableCompiler(Compiler):
    """Joins tables bottom up, along the shape of this `rank`, where 0 is the most promising."""

    price = costs.TABLE_UNIT

    def __init__(self, structure: Structure, target: Target, rank: int) -> None:
        super().__init__(structure, target)
        self._rank = rank
        self.base_handicap = _SHAPE_HANDICAPS[rank]
        self.setup_work = structure.ordering_work

    @property
    def digits(self) -> Digits:
        return self.structure.layout.digits

    def start(self, limits: Limits) -> kernels.Compilation | None:
        shapes = self.structure.layout.shapes(limits)
        return kernels.Tables(shapes[self._rank]) if self._rank < len(shapes) else None


class Eliminator(Compiler):
    """Compiles bottom up, by variable (bucket) elimination."""

    price = costs.ELIMINATION_UNIT

    def __init__(self, structure: Structure, target: Target) -> None:
        super().__init__(structure, target)
        self._ordering_budget = _ordering_budget(structure.program, *_ELIMINATION_ORDERING)
        self.setup_work = self._ordering_budget * self.price

    def start(self, limits: Limits) -> kernels.Compilation | None:
        structure = self.structure
        plan = partial(
            kernels.Elimination, structure.rows, structure.definitions, self._ordering_budget
        )
        return limits.wait_for(plan, terms=structure.program.A.nnz)


class SearchRows:
    """What the searches of one program share: its rows with any hidden integers, simplified."""

    def __init__(self, structure: Structure, target: Target) -> None:
        # None unless there are hidden variables, and all are bounded integers with no weight.
        self.with_hidden = target.extension.program if target.extension else None
        self.program = self.with_hidden or structure.program
        self.is_simplified = False
        self._sampled = structure.program.size

    def simplify(self, limits: Limits) -> None:
        if not self.is_simplified:
            self.program, _ = simplified(self.program, self._sampled, limits, is_thorough=True)
            self.is_simplified = True


class Searcher(Compiler):
    """Compiles top down, by a search with component caching and learned clauses.

    It alone can search over hidden integers, and sum them out.

    There are two. The quick one starts at once, and branches close to a tree decomposition. The
    thorough one first simplifies the clauses, and gives its conflicts more say in branching. Once
    the clauses are simplified, the quick one starts again on them too.
    """

    price = costs.SEARCH_UNIT
    others_share = 0.4  # since its forecasts are rough

    def __init__(
        self, structure: Structure, target: Target, rows: SearchRows, is_thorough: bool
    ) -> None:
        super().__init__(structure, target)
        self._rows = rows
        self._is_thorough = is_thorough
        self._has_simplified_rows = is_thorough
        terms = rows.program.A.nnz
        if not target.extension and terms > _LONG_ROW * rows.program.A.shape[0]:
            self.base_handicap *= _LONG_ROW_HANDICAP
        self.setup_work = costs.NUMPY_STEP + costs.SEARCH_TERM * terms
        if is_thorough:
            self.setup_work += min(costs.SIMPLIFYING_TERM * terms, _MAX_SIMPLIFYING_WORK)

    @property
    def leaves_hidden(self) -> bool:
        return self.target.extension is not None and self._rows.with_hidden is None

    def advance(self, limits: Limits, in_pieces: bool) -> Iterator[kernels.Graph]:
        if self._rows.is_simplified and not self._has_simplified_rows:
            self._has_simplified_rows = True
            self.start_over()
        return super().advance(limits, in_pieces)

    def start(self, limits: Limits) -> kernels.Compilation:
        if self._is_thorough:
            self._rows.simplify(limits)
        program = self._rows.program
        ordering = _THOROUGH_ORDERING if self._has_simplified_rows else _SEARCH_ORDERING
        ordering_budget = _ordering_budget(program, *ordering)
        tree_weight = 0 if self._is_thorough else _TREE_WEIGHT
        sampled = self.structure.program.size
        begin = partial(kernels.Search, program.compiled(), sampled, ordering_budget, tree_weight)
        return limits.wait_for(begin, terms=_START_PASSES * program.A.nnz)


class Enumerator(Compiler):
    """Lists the solutions of the network, by a search on its finite domains."""

    phase = "listing solutions"
    price = costs.ENUMERATION_UNIT
    others_share = 0.4  # since its forecasts are rough

    def __init__(self, structure: Structure, target: Target) -> None:
        super().__init__(structure, target)
        self.base_handicap = structure.network_handicap
        self.setup_work = structure.network_work

    def start(self, limits: Limits) -> kernels.Compilation | None:
        network = self.structure.network(limits)
        if network is None or not network.has_structure:  # it says no more than the rows
            return None
        return limits.wait_for(partial(kernels.Enumeration, network.kernel), network.terms)


def _ordering_budget(program: Program, base: int, per_term: int, cap: int) -> int:
    return int(min(base + per_term * program.A.nnz, cap))


def compilers(structure: Structure, target: Target) -> list[Compiler]:
    """A new compiler of each kind that applies to the target."""
    rows = SearchRows(structure, target)
    searchers = [Searcher(structure, target, rows, is_thorough) for is_thorough in (False, True)]
    if not structure.program.A.nnz:
        return [*searchers]
    tables = [TableCompiler(structure, target, rank) for rank in range(len(_SHAPE_HANDICAPS))]
    return [*tables, *searchers, Eliminator(structure, target), Enumerator(structure, target)]
