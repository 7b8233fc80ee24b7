"""The number of a target's points, their total weight, and their means.

All are exact sums over a compiled graph. A graph that is too large to keep comes in *pieces*: the
sums at one piece's roots are the inputs of the next. Counts are made modulo several numbers, and
joined by the Chinese remainder theorem. Where no compiler can sum out the hidden variables (the
target's `extension`), the points are listed instead.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from truedraw._core import kernels
from truedraw._errors import InfeasibleError, LimitError
from truedraw._limits import Limits
from truedraw.engine.envelopes import geometric
from truedraw.engine.listing import Listing
from truedraw.engine.planner import Planner
from truedraw.engine.refiners.compilers import compilers
from truedraw.engine.refiners.compiling import Compiler
from truedraw.engine.schedule import next_in_turn, room_for
from truedraw.model import Floats

_MEANS_WORK = 3e9
_FIRST_TURN_WORK = 2e7  # the compilers' work before the listing first runs
_LISTING_SHARE = 0.25  # the listing's work, as a share of the compilers'
_SPARE_BITS = 2  # added to log2 of a count; far more than its rounding error
# A count with at most so many bits is found in the first pass over a graph.
_MAX_ONE_PASS_BITS = 120
_NO_INPUTS = np.zeros(0)  # for a graph that continues no earlier piece


class _Remainders:
    """The number of points of a graph that comes in pieces, modulo some coprime numbers."""

    def __init__(self, moduli: Sequence[int]) -> None:
        self._moduli = moduli
        self._root_counts: list[NDArray[np.uint32]] = [np.zeros(0, dtype=np.uint32) for _ in moduli]

    def add(self, piece: kernels.Graph, limits: Limits) -> None:
        for k, modulus in enumerate(limits.checked(self._moduli)):
            self._root_counts[k] = piece.counts_modulo(modulus, self._root_counts[k])

    def count(self, limits: Limits) -> int:
        """The count, by the Chinese remainder theorem. It must be below the moduli's product."""
        total = 0
        product = 1
        for modulus, (remainder,) in zip(
            limits.checked(self._moduli), self._root_counts, strict=True
        ):
            missing = (int(remainder) - total) % modulus
            total += product * (missing * pow(product, -1, modulus) % modulus)
            product *= modulus
        return total


@dataclass(frozen=True, eq=False)
class _Sum:
    """ln of a graph's total weight, its count's remainders, and its pieces for a second pass."""

    log_weight: float
    remainders: _Remainders
    pieces: Iterable[kernels.Graph]


def count(planner: Planner, limits: Limits, max_work: float = math.inf) -> int:
    """The exact number of points, or LimitError.

    The graph is counted modulo several 32-bit numbers. If the box is small, its size says how many
    are needed. Otherwise a first pass in floats does, and a second pass counts.
    """
    target = planner.target
    if (log_weights := _listed_log_weights(planner, limits, max_work)) is not None:
        return len(log_weights)
    if not target.program.A.nnz and not target.extension:
        widths, repeats = np.unique(target.program.upper + 1, return_counts=True)
        return math.prod(int(w) ** int(k) for w, k in zip(widths, repeats, strict=True))
    box_bits = float(np.log2(target.program.upper + 1).sum()) + _SPARE_BITS
    moduli = _coprime_moduli(box_bits, limits) if box_bits <= _MAX_ONE_PASS_BITS else []
    total = _sum(planner, np.zeros(target.program.size), moduli, limits, max_work)
    if total.log_weight == -math.inf:
        return 0
    if moduli:
        return total.remainders.count(limits)
    remainders = _Remainders(_coprime_moduli(total.log_weight / math.log(2) + _SPARE_BITS, limits))
    for piece in total.pieces:
        remainders.add(piece, limits)
    return remainders.count(limits)


def log_partition(planner: Planner, limits: Limits, max_work: float = math.inf) -> float:
    """ln Z by exact summation, or LimitError."""
    target = planner.target
    if (log_weights := _listed_log_weights(planner, limits, max_work)) is not None:
        log_z = float(np.logaddexp.reduce(log_weights))
    elif not target.program.A.nnz and not target.extension:
        upper = target.program.upper
        log_z = float(geometric.log_mass(target.c, lower=0 * upper, upper=upper).sum())
    else:
        log_z = _sum(planner, target.c, [], limits, max_work).log_weight
    if log_z == -math.inf:
        raise InfeasibleError
    return log_z


def means(planner: Planner, limits: Limits, max_work: float = _MEANS_WORK) -> Floats | None:
    """Each variable's exact mean; None if the program does not compile with that much work."""
    envelope = planner.exact_envelope(max_work, limits)
    return envelope.means() if envelope else None


def _listed_log_weights(planner: Planner, limits: Limits, max_work: float) -> Floats | None:
    """The log weight of each point; None if there is no extension, or a search has summed it out.

    The search and the listing take turns, since either may be hopeless where the other is quick.
    """
    if planner.target.extension is None:
        return None
    listing = Listing(planner.target)
    work = _FIRST_TURN_WORK
    while not planner.exact_envelope(min(work, max_work), limits):
        if listing.run(min(work, max_work) * _LISTING_SHARE, limits):
            return listing.log_weights
        if work >= max_work or (listing.is_full and not planner.can_compile):
            raise LimitError(
                "the variables outside `over` cannot be summed out, and listing the points one by "
                f"one tests over {listing.boxes} boxes"
            )
        work *= 2
    return None


def _sum(planner: Planner, c: Floats, moduli: list[int], limits: Limits, max_work: float) -> _Sum:
    """The total of exp(c·x) over the points, from whichever compiler finishes first.

    Large graphs are summed in pieces, and not kept.
    """
    if envelope := planner.exact_envelope(work=0, limits=limits):  # one that is compiled already
        diagram = envelope.diagram
        log_weight = diagram.graph.log_sums(diagram.digits.rates(c), _NO_INPUTS)[0]
        remainders = _Remainders(moduli)
        remainders.add(diagram.graph, limits)
        return _Sum(float(log_weight), remainders, [diagram.graph])
    candidates = compilers(planner.structure, planner.target)
    # For each compiler, the sums of its pieces so far, which are the inputs of its next piece.
    so_far: dict[Compiler, tuple[Floats, _Remainders]] = {}
    while compiler := next_in_turn(candidates):
        spent = sum(other.spent for other in candidates)
        if spent + compiler.next_work > max_work:
            raise LimitError("the exact sum takes too much work")
        planner.feasibility.check_if_due(spent, limits)
        if not compiler.running:  # it starts from the beginning, so its earlier pieces are void
            so_far.pop(compiler, None)
        for piece in compiler.advance(room_for(compiler, candidates, limits), in_pieces=True):
            is_only_piece = compiler not in so_far
            inputs, remainders = so_far.get(compiler) or (_NO_INPUTS, _Remainders(moduli))
            log_sums = piece.log_sums(compiler.digits.rates(c), inputs)
            remainders.add(piece, limits)
            if compiler.finished:
                log_weight = float(log_sums[0]) if len(log_sums) else -math.inf
                pieces = [piece] if is_only_piece else _recompiled(compiler, limits)
                return _Sum(log_weight, remainders, pieces)
            so_far[compiler] = log_sums, remainders
    raise LimitError("the exact sum needs larger tables than memory_limit allows")


def _recompiled(compiler: Compiler, limits: Limits) -> Iterator[kernels.Graph]:
    """The pieces of a finished compiler's graph, made a second time since they were not kept."""
    compiler.restart()
    yield from compiler.advance(limits, in_pieces=True)
    if not compiler.finished:
        raise LimitError("the exact count needs larger tables than memory_limit allows")


def _coprime_moduli(bits: float, limits: Limits) -> list[int]:
    """Pairwise coprime numbers below 2^32, whose product exceeds 2^bits."""
    moduli = []
    product = 1
    for candidate in limits.checked(range(2**32 - 1, 1, -2)):
        if product.bit_length() > bits + 1:
            break
        if math.gcd(product, candidate) == 1:
            moduli.append(candidate)
            product *= candidate
    return moduli
