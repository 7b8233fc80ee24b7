"""Print the terminal's screens: clusters, search results, rows in question, and contradictions.

`lineup` has the clusters in the order shown, each as a `Summary`. A cluster's *traits* are phrases
on what sets it apart, and its *strays* the rows that may not belong. A row is *placed* if the
person named or moved it. `fit` cuts or pads a text to a width.
"""

import math
from collections.abc import Mapping, Sequence

import click

from truedraw._text import counted
from truedraw.cluster.answers import Answer
from truedraw.data.items import Items
from truedraw.model.core import Ints
from truedraw.ui.review.lineup import Lineup
from truedraw.ui.review.search import SearchResult
from truedraw.ui.review.session import Contradiction
from truedraw.ui.review.summary import Summary
from truedraw.ui.review.wording import describe, examples
from truedraw.ui.terminal.rows import THUMBNAIL_SIDE, RowPrinter, Widths
from truedraw.ui.terminal.text import (
    as_many_as_fit,
    display_width,
    echo,
    fit,
    say,
    terminal_height,
    terminal_width,
)

_MIN_ROWS = 5  # of a cluster: from fewer, nobody can tell whether it is mixed
_MAX_ROWS = 8  # shown when the page has lines to spare
_TITLE_LINES = 2  # the title, and the names of the columns
_HEADING_LINES = 2
_MAX_STRAYS = 5
_EXAMPLES = 2  # rows from each side of an answer
_MAX_NAME_WIDTH = 36
_MAX_FOUND = 50  # rows on a page


class Screen:
    """Prints each kind of screen. `lines_taken` is the height that the caller needs for itself."""

    def __init__(self, lineup: Lineup, items: Items) -> None:
        self._lineup = lineup
        self._items = items
        self._rows = RowPrinter(items)

    def capacity(self, lines_taken: int) -> int:
        """How many clusters fit in the terminal's other lines."""
        lines = _MIN_ROWS
        if self._rows.shows_images:
            strips = math.ceil(_MIN_ROWS / self._rows.thumbnails_across)
            lines = strips * (THUMBNAIL_SIDE // 2 + 1)
        return max(1, (terminal_height() - lines_taken - _TITLE_LINES) // (_HEADING_LINES + lines))

    def clusters(self, page: Sequence[Summary], title: str, lines_taken: int) -> None:
        """A page of clusters, each with a fair sample of its rows."""
        spare = (terminal_height() - lines_taken - _TITLE_LINES) // len(page) - _HEADING_LINES
        fitting = self._rows.thumbnails_across if self._rows.shows_images else spare
        count = max(_MIN_ROWS, min(_MAX_ROWS, fitting))
        samples = [summary.sample(count, slices=count) for summary in page]
        widths = self._widths([row for sample in samples for row in sample])
        say(title, bold=True)
        self._rows.header(widths)
        for summary, sample in zip(page, samples, strict=True):
            self._heading(summary)
            self._rows.show(sample, widths, summary.placed)

    def members(self, summary: Summary, count: int) -> None:
        """One cluster in detail: a sample, the rows that the person placed, and likely strays."""
        sample = summary.sample(count, slices=_MIN_ROWS)
        placed = [row for row in summary.placed if row not in sample][:count]
        strays = summary.likely_strays(_MAX_STRAYS, sample)
        widths = self._widths([*sample, *placed, *strays])
        self._heading(summary)
        self._rows.header(widths)
        self._rows.show(sample, widths, summary.placed)
        for title, rows in [("Placed here by you:", placed), ("The most doubtful:", strays)]:
            if rows:
                say(title, dim=True)
                self._rows.show(rows, widths, placed)
        if len(sample) + len(placed) + len(strays) < len(summary.rows):
            say(f"v {summary.id} {len(summary.rows)} shows them all.", dim=True)

    def overview(self, summaries: Sequence[Summary], title: str) -> None:
        """A line for each cluster."""
        say()
        say(title, bold=True)
        for summary in summaries:
            traits = self._lineup.traits(summary.rows) or [self._items.caption(*summary.central(1))]
            size = f"Cluster {summary.title}: {counted(len(summary.rows), 'row')}"
            echo(as_many_as_fit([f"{size}; {traits[0]}", *traits[1:]], terminal_width()))

    def found_capacity(self, lines_taken: int) -> int:
        """How many rows that were found fit in the terminal's other lines."""
        return max(1, min(_MAX_FOUND, terminal_height() - lines_taken - _TITLE_LINES))

    def found(self, found: SearchResult, page: Ints, start: int) -> None:
        place = f": {start + 1:,} to {start + len(page):,}" if len(page) < len(found.rows) else ""
        echo(click.style(fit(found.title + place, terminal_width()).rstrip(), bold=True))
        lineup = self._lineup
        homes = dict(zip(page.tolist(), lineup.cluster_titles(page), strict=True))
        self._rows.matches(found, homes, lineup.columns.order(), lineup.placed())

    def row(self, row: int) -> None:
        """One row, with every column."""
        self._rows.side_by_side([row], self._lineup.columns.order(), lines=None)

    def asked(self, rows: Sequence[int], names: Mapping[int, str], lines_taken: int) -> None:
        """A row or a pair, and the names to choose from, in the terminal's other lines."""
        lines = terminal_height() - lines_taken
        listing = _name_listing(names, lines - self._rows.min_lines)
        self._rows.side_by_side(rows, self._lineup.columns.order(), lines - len(listing))
        for line in listing:
            echo(click.style(line, fg="cyan"))

    def contradiction(self, error: Contradiction) -> None:
        """The new answer, and every earlier one that is in the way, each with some of its rows."""
        say(f"Your new answer: {error.stated}.", fg="yellow")
        self.examples(error.new[:_EXAMPLES])
        for number, answer in error.earlier.items():
            say(f"That contradicts answer {number} ({describe(answer, self._items)}).", fg="yellow")
            self.examples([answer])

    def examples(self, answers: Sequence[Answer]) -> None:
        sides = (side for answer in answers for side in examples(answer, _EXAMPLES))
        rows = list(dict.fromkeys(row for side in sides for row in side))
        self._rows.show(rows, self._widths(rows))

    def _heading(self, summary: Summary) -> None:
        name = fit(f"Cluster {summary.title}", terminal_width() // 2).rstrip()
        facts = filter(None, [counted(len(summary.rows), "row"), self._lineup.relation(summary)])
        rest = fit(", ".join(facts), terminal_width() - display_width(name) - 2).rstrip()
        echo(f"{click.style(name, bold=True, fg='cyan')}: {rest}")
        if traits := self._lineup.traits(summary.rows):
            echo(click.style(f"  {as_many_as_fit(traits, terminal_width() - 2)}", fg="cyan"))

    def _widths(self, rows: Sequence[int]) -> Widths:
        return self._rows.widths(rows, self._lineup.columns.order())


def _name_listing(names: Mapping[int, str], max_lines: int) -> list[str]:
    """Lines of the names in alphabetical order, each with the number that stands for it."""
    named = sorted((name.casefold(), id, name) for id, name in names.items())
    if not named:
        return []
    entries = [f"#{id} {name}" for _, id, name in named]
    room = min(_MAX_NAME_WIDTH, max(map(display_width, entries)))
    across = max(1, terminal_width() // (room + 2))
    lines = math.ceil(len(entries) / across)
    closing = []
    if lines >= max(max_lines, 3):
        lines = max(1, max_lines - 2)
        closing = [f"and {len(entries) - lines * across:,} more: Tab completes a name"]
        del entries[lines * across :]
    table = ["  ".join(fit(entry, room) for entry in entries[at::lines]) for at in range(lines)]
    return ["", *map(str.rstrip, table), *closing]
