"""Find the sets of binaries of which at most one is 1, and make each a single choice.

A choice is an integer variable, and a binary's *label* is the value that it stands for. Rows may
overlap, so a greedy set packing picks disjoint ones. A row is low ≤ form ≤ high, and the form's
`linear` has the coefficients by variable.
"""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass

from truedraw._limits import Limits
from truedraw.presolve.structure.forms import Bounded, Form

_MIN_OPTIONAL_SIZE = 3  # binaries in a choice where all may be 0; a pair is a mere conflict
# A choice's labels may span this many times their number, plus the extra.
_MAX_SPAN_PER_LABEL = 4
_EXTRA_SPAN = 64


@dataclass(frozen=True, eq=False)
class OneHot:
    """A choice, one-hot encoded. It has the value `labels[j]` when binary j is the 1.

    It has the value `none` when all are 0. That is None if one of them must be 1.
    """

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
    """Choices that share no binary, from the rows that allow at most one 1.

    One of `numberings` may give each binary of a row its own coefficient, as an integer such as
    a + 2b + 3c does. That shows that this row is the choice, and labels its values. Without such a
    form, a row is passed over if one of its binaries is `defined` in another way.
    """
    candidates = [row for row in limits.checked(rows) if _is_at_most_one(row, binaries)]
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
            if at not in labelled and (one_hot := _labelled_by_numbers(candidates[at], numbers)):
                labelled[at] = one_hot
    is_usable = [
        at in labelled or defined.isdisjoint(row.form.linear) for at, row in enumerate(candidates)
    ]
    chosen = _disjoint_rows(candidates, is_usable, rows_of, list(labelled), limits)
    return [labelled.get(at) or _labelled_by_rank(candidates[at]) for at in sorted(chosen)]


def _is_at_most_one(row: Bounded, binaries: Set[int]) -> bool:
    terms = row.form.linear
    return (
        row.high == 1
        and len(terms) >= (2 if row.low == 1 else _MIN_OPTIONAL_SIZE)
        and all(a == 1 and j in binaries for j, a in terms.items())
    )


def _labelled_by_numbers(row: Bounded, numbers: Mapping[int, int]) -> OneHot | None:
    """The row's choice, with `numbers` shifted and divided down to labels that start at 0.

    None if they are not all on this row, do not tell its options apart, or are too sparse.
    """
    members = row.form.linear
    is_optional = row.low < 1
    # An option without a number counts as 0, so there may be only one such.
    if not numbers.keys() <= members.keys() or len(members) + is_optional > len(numbers) + 1:
        return None
    option_numbers = [numbers.get(j, 0) for j in members] + [0] * is_optional
    least = min(option_numbers)
    step = math.gcd(*(number - least for number in option_numbers))
    max_span = _MAX_SPAN_PER_LABEL * len(option_numbers) + _EXTRA_SPAN
    if max(option_numbers) - least > step * max_span:
        return None
    labels = {j: (numbers.get(j, 0) - least) // step for j in members}
    return OneHot(labels, none=-least // step if is_optional else None)


def _labelled_by_rank(row: Bounded) -> OneHot:
    """The row's choice, with its binaries labelled 0, 1, … in order."""
    members = sorted(row.form.linear)
    return OneHot(
        labels={j: rank for rank, j in enumerate(members)},
        none=None if row.low == 1 else len(members),
    )


def _disjoint_rows(
    rows: Sequence[Bounded],
    is_usable: list[bool],
    rows_of: Mapping[int, list[int]],
    first: list[int],
    limits: Limits,
) -> list[int]:
    """Greedily pick usable rows that share no binary, starting with those in `first`.

    As in an exact cover, the binary with the fewest rows left chooses next. So in a matrix whose
    rows and columns each have one 1, all rows are taken, or all columns.
    """
    is_free = list(is_usable)
    rows_left = {j: sum(is_free[at] for at in its_rows) for j, its_rows in rows_of.items()}
    waiting = [(count, j) for j, count in rows_left.items() if count]
    heapq.heapify(waiting)
    chosen = []

    def take(at: int) -> None:
        chosen.append(at)
        for blocked in (other for j in rows[at].form.linear for other in rows_of[j]):
            if is_free[blocked]:
                is_free[blocked] = False
                for j in rows[blocked].form.linear:
                    rows_left[j] -= 1
                    if rows_left[j]:
                        heapq.heappush(waiting, (rows_left[j], j))

    def preference(at: int) -> tuple[int, int]:
        """Rows that need a 1 sort first, and then short ones, whose binaries are most alike."""
        return -rows[at].low, len(rows[at].form.linear)

    for at in limits.checked(first):
        if is_free[at]:
            take(at)
    while waiting:
        count, j = heapq.heappop(waiting)
        if count == rows_left[j]:  # otherwise the entry is out of date
            limits.check_time()
            take(min((at for at in rows_of[j] if is_free[at]), key=preference))
    return chosen
