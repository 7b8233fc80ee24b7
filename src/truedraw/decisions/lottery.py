"""`lottery`: chances for some solutions, under which the unluckiest candidate does best.

A *candidate* is a 0/1 variable, and its chance is that of being 1. Column generation finds the
maximin mixture of solutions, whose shares are then rounded to 10¹² *tickets*. Candidates with the
same coefficient in every row, or *twins*, get equal chances to within one ticket. Those that a
symmetry exchanges, such as like households, are evened out last. `Lottery.bound` is an upper bound
on the least chance: HiGHS's bound on a weighted mean of the chances.
"""

import csv
import hashlib
import io
from dataclasses import dataclass
from numbers import Integral
from os import PathLike
from pathlib import Path
from time import time
from typing import Any

import numpy as np

from truedraw._errors import LimitError, ModelError, explained, warn
from truedraw._limits import Limits
from truedraw._text import counted, listed, spreadsheet_safe
from truedraw.api.distribution import explaining_infeasibility
from truedraw.api.options import Seed, seed_sequence
from truedraw.api.over import resolve_integer_over, warn_of_left_out
from truedraw.api.progress import Show, StepProgress, show_progress
from truedraw.api.samples import Samples, non_random_samples
from truedraw.api.variables import ByVariable
from truedraw.decisions.equals import shared_evenly, twins
from truedraw.decisions.maximin import Maximin
from truedraw.model import Floats, Ints, Model, as_model

TICKETS = 10**12
MAX_CANDIDATES = 20_000
_RESERVED_TIME_SHARE = 0.02  # of time_limit, kept for making the list


@dataclass(frozen=True, eq=False, repr=False)
class Lottery:
    """`samples` are the solutions on offer, and each has so many of the `tickets`.

    `chances` is a Series with each candidate's chance of being 1. No lottery gives all those who
    can be chosen more than `bound`.
    """

    samples: Samples
    tickets: Ints
    chances: Any
    bound: float

    @property
    def weights(self) -> Floats:
        """The chance of each solution."""
        return self.tickets / TICKETS

    def __repr__(self) -> str:
        return (
            f"<Lottery of {counted(len(self.tickets), 'solution')}: chances from "
            f"{self.chances.min():.2%} to {self.chances.max():.2%}, bound {self.bound:.2%}>"
        )

    def to_csv(self, path: str | PathLike[str]) -> None:
        """Write the numbered list, to publish before the draw."""
        Path(path).write_bytes(self.as_csv().encode())

    def as_csv(self) -> str:
        header = [
            "number",
            "first_ticket",
            "last_ticket",
            *map(spreadsheet_safe, self.samples.names),
        ]
        text = io.StringIO()
        # Some spreadsheets split on semicolons, and would take what follows one for a new cell.
        writer = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(header)
        ends = self.tickets.cumsum()
        numbers = np.arange(1, len(ends) + 1)
        leading_cells = np.c_[numbers, ends - self.tickets, ends - 1].tolist()
        for cells, values in zip(leading_cells, self.samples.values, strict=True):
            writer.writerow(cells + values.tolist())
        return text.getvalue()

    def draw(self, public_number: int | str) -> ByVariable:
        """The solution that holds the winning ticket. This rule will never change.

        Write the number in decimal digits, or take the text as it is, in UTF-8. Read its SHA-256
        digest as a hexadecimal number. The winning ticket is the remainder of that by 10^12.
        """
        return self.samples[self.number(public_number) - 1]

    def number(self, public_number: int | str) -> int:
        """The number in the list of the solution that `draw` gives."""
        ticket = winning_ticket(public_number)
        return 1 + int(self.tickets.cumsum().searchsorted(ticket, side="right"))


def winning_ticket(public_number: int | str) -> int:
    """The ticket that the public number picks, by the rule that `Lottery.draw` states."""
    is_text = isinstance(public_number, str) and public_number != ""
    is_whole = isinstance(public_number, Integral) and not isinstance(public_number, bool)
    if not (is_text or (is_whole and int(public_number) >= 0)):
        raise ModelError(
            f"the public number must be a whole number from 0 up, or a text, not {public_number!r}"
        )
    return int(hashlib.sha256(str(public_number).encode()).hexdigest(), 16) % TICKETS


def lottery(
    problem: Any,
    over: Any = None,
    seed: Seed = None,
    time_limit: float | None = None,
    *,
    progress: Show = None,
) -> Lottery:
    """The lottery with the highest least chance, and within that the lowest greatest chance.

    The candidates are the 0/1 variables, or those among `over`. Equal ones get equal chances. At
    `time_limit` it returns the best so far. The objective is ignored.
    """
    import pandas as pd

    start = time()
    limits = Limits.of(time_limit)
    rng = np.random.default_rng(seed_sequence(seed))
    steps = StepProgress("solutions")
    with show_progress(steps, progress):
        model, columns = resolve_integer_over(as_model(problem, limits), over, limits)
        if over is None and model.over is None:
            warn_of_left_out(model, columns)
        candidates = _candidates(model, columns)
        groups = twins(model, candidates)
        maximin = _solved(model, groups, rng, steps, limits.holding_back_time(_RESERVED_TIME_SHARE))
    points, tickets = _ticketed_solutions(maximin, groups, columns)
    samples = non_random_samples(points, model, columns, "lottery", time() - start)
    tickets_held = np.einsum("i,ij->j", tickets, points)[np.isin(columns, candidates)]
    chances = pd.Series(tickets_held / TICKETS, [model.names[j] for j in candidates], name="chance")
    return Lottery(samples, tickets, chances, bound=maximin.least_chance_bound)


def _candidates(model: Model, columns: Ints) -> Ints:
    """The integer `columns` that can only be 0 or 1."""
    candidates = columns[(model.lower[columns] > -1) & (model.upper[columns] < 2)]
    if not len(candidates):
        raise ModelError(
            "a lottery needs candidates, which are integer variables with bounds 0 and 1: give the "
            "model some, and name them in `over` if it is set"
        )
    if len(candidates) > MAX_CANDIDATES:
        raise ModelError(
            f"a lottery can have {MAX_CANDIDATES:,} candidates, and this one has "
            f"{len(candidates):,}: name them with over= (--over)"
        )
    return candidates


def _solved(
    model: Model, groups: list[Ints], rng: np.random.Generator, steps: StepProgress, limits: Limits
) -> Maximin:
    """The fairest mixture, or with a warning the best that was found within the limits."""
    maximin = None
    try:
        with explaining_infeasibility(model, limits):
            maximin = Maximin(model, groups, rng, steps, limits)
            maximin.solve()
    except LimitError as error:
        if maximin is None or not maximin.points:
            raise explained("no solution was found", error, "Try a higher limit") from None
        warn(f"the lottery is the best found while {steps.state}: {error}")
    never_chosen = [
        j for k in np.delete(np.arange(len(groups)), maximin.choosable_groups) for j in groups[k]
    ]
    if never_chosen:
        names = listed(repr(model.names[j]) for j in sorted(never_chosen))
        warn(
            f"no solution chooses {names}, so the least chance and its bound are those of the "
            "other candidates"
        )
    return maximin


def _ticketed_solutions(maximin: Maximin, groups: list[Ints], columns: Ints) -> tuple[Ints, Ints]:
    """Distinct solutions, the likeliest first, and their tickets."""
    shares = maximin.shares
    # Round the running total, so that the tickets add up to exactly TICKETS.
    ends = np.rint(TICKETS * shares.cumsum() / shares.sum()).astype(np.int64)
    tickets = np.diff(np.minimum(ends[:-1], TICKETS), prepend=0, append=TICKETS)
    used = np.flatnonzero(tickets)
    points = np.array([maximin.points[k][columns] for k in used])
    # The list can be as long as it is wide, so it stays in small integers until the end.
    max_abs = int(np.abs(points).max())
    points = points.astype(np.min_scalar_type(-max_abs - 1))  # a signed type that holds ±max_abs
    position = {j: k for k, j in enumerate(columns.tolist())}
    group_positions = [np.array([position[j] for j in group.tolist()]) for group in groups]
    points, tickets = shared_evenly(points, tickets[used], group_positions)
    # Solutions that are now equal pool their tickets on the first of them.
    first: dict[bytes, int] = {}
    first_equal = [first.setdefault(point.tobytes(), k) for k, point in enumerate(points)]
    merged = np.bincount(first_equal, tickets).astype(np.int64)
    order = np.argsort(-merged, kind="stable")[: len(first)]
    return points[order].astype(np.int64), merged[order]
