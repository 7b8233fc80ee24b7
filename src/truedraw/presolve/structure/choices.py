"""Find the sets of binaries of which at most one is 1, and make each a single choice."""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass

from truedraw._limits import Limits
from truedraw.presolve.structure.forms import Bounded, Form

_LEAST_OPTIONAL = 3  # binaries in a choice that may take none of them; a pair is a mere conflict
_SPARSEST = 4  # a choice's labels may span so many times their number, and a few more
_FEW_MORE = 64


@dataclass(frozen=True, eq=False)
class OneHot:
    """The value of a choice for each binary that may be the 1, and `none` if all may be 0."""

    labels: Mapping[int, int]
    none: int | None

    @property
    def values(self) -> list[int]:
        return [*self.labels.values(), *([] if self.none is None else [self.none])]


def find_one_hots(
    rows: Sequence[Bounded],
    binaries: Set[int],
    defined: Set[int],
    numberings: Iterable[Form],
    limits: Limits,
) -> list[OneHot]:
    """Disjoint ones. A form that gives each binary of a row its own number, as the user's integer
    does, shows that this row is the choice, and labels its values. Without that, a row is passed
    over if a binary of it is `defined` in another way.
    """
    candidates = [row for row in limits.checked(rows) if _picks_one(row, binaries)]
    rows_of = defaultdict(list)
    for at, row in enumerate(candidates):
        for j in row.form.linear:
            rows_of[j].append(at)
    labelled: dict[int, OneHot] = {}
    for form in limits.checked(numberings):
        numbers = {j: a for j, a in form.linear.items() if j in rows_of}
        if len(numbers) < 2 or len(set(numbers.values())) < len(numbers):
            continue
        for at in rows_of[next(iter(numbers))]:
            if at not in labelled and (one_hot := _labelled(candidates[at], numbers)):
                labelled[at] = one_hot
    is_usable = [
        at in labelled or defined.isdisjoint(row.form.linear) for at, row in enumerate(candidates)
    ]
    chosen = _disjoint(candidates, is_usable, rows_of, list(labelled), limits)
    return [labelled.get(at) or _ranked(candidates[at]) for at in sorted(chosen)]


def _picks_one(row: Bounded, binaries: Set[int]) -> bool:
    terms = row.form.linear
    return (
        row.high == 1
        and len(terms) >= (2 if row.low == 1 else _LEAST_OPTIONAL)
        and all(a == 1 and j in binaries for j, a in terms.items())
    )


def _labelled(row: Bounded, numbers: Mapping[int, int]) -> OneHot | None:
    members = row.form.linear
    is_optional = row.low < 1
    if not numbers.keys() <= members.keys() or len(members) + is_optional > len(numbers) + 1:
        return None
    everything = [numbers.get(j, 0) for j in members] + [0] * is_optional
    least = min(everything)
    step = math.gcd(*(number - least for number in everything))
    if max(everything) - least > step * (_SPARSEST * len(everything) + _FEW_MORE):
        return None
    labels = {j: (numbers.get(j, 0) - least) // step for j in members}
    return OneHot(labels, -least // step if is_optional else None)


def _ranked(row: Bounded) -> OneHot:
    members = sorted(row.form.linear)
    return OneHot(
        {j: rank for rank, j in enumerate(members)}, None if row.low == 1 else len(members)
    )


def _disjoint(
    rows: Sequence[Bounded],
    is_usable: list[bool],
    rows_of: Mapping[int, list[int]],
    first: list[int],
    limits: Limits,
) -> list[int]:
    """As in an exact cover, the binary with the fewest rows left chooses next.

    So in a table whose rows and columns both pick one, all rows are taken, or all columns.
    """
    is_free = list(is_usable)
    left = {j: sum(is_free[at] for at in own) for j, own in rows_of.items()}
    waiting = [(count, j) for j, count in left.items() if count]
    heapq.heapify(waiting)
    chosen = []

    def take(at: int) -> None:
        chosen.append(at)
        for blocked in (other for j in rows[at].form.linear for other in rows_of[j]):
            if is_free[blocked]:
                is_free[blocked] = False
                for j in rows[blocked].form.linear:
                    left[j] -= 1
                    if left[j]:
                        heapq.heappush(waiting, (left[j], j))

    def preference(at: int) -> tuple[int, int]:
        """A row that must pick one, and then a short one, whose binaries have most in common."""
        return -rows[at].low, len(rows[at].form.linear)

    for at in limits.checked(first):
        if is_free[at]:
            take(at)
    while waiting:
        count, j = heapq.heappop(waiting)
        if count == left[j]:
            limits.check_time()
            take(min((at for at in rows_of[j] if is_free[at]), key=preference))
    return chosen
