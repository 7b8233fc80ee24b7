"""Print a table's rows in the terminal: cells in aligned columns, or images as coloured blocks.

A row is *placed* if the person named or moved it. Its *home* is its cluster's name or id. `fit`
cuts or pads a text to a width.
"""

import itertools
import textwrap
from collections.abc import Iterable, Mapping, Sequence

import click
import numpy as np

from truedraw._text import counted, excerpt
from truedraw.data.items import Items
from truedraw.ui.review.pictures import picture
from truedraw.ui.review.search import SearchResult
from truedraw.ui.terminal.text import display_width, echo, fit, in_colour, say, terminal_width

THUMBNAIL_SIDE = 12  # a side of a thumbnail; a character is one pixel wide and two high
_THUMBNAIL_STEP = THUMBNAIL_SIDE + 3
_LARGE_PIXELS = 24
_MAX_FIELDS = 40  # of a row or a pair that is asked about
_FRAME_LINES = 3  # around rows side by side: a gap, their numbers, and what was left out
_MAX_CELL_LINES = 12
_MAX_NAME_WIDTH = 24  # of a column
_MIN_NAME_WIDTH = 10
_MAX_CELL_WIDTH = 18
_MIN_CELL_WIDTH = 8
_GAP = 2
_MIN_FIELDS = 6
_MATCHED_COLUMNS = 2  # that hold a search term, and get their width before any other

Widths = dict[int, int]  # by position in the table


class RowPrinter:
    """Prints rows of X. One that the person has placed is marked with a star.

    Columns are given by their positions in the table, and `room` is a width in characters.
    """

    def __init__(self, items: Items) -> None:
        self._items = items
        self._margin = _GAP + max(len("row"), len(str(len(items.table))))

    @property
    def shows_images(self) -> bool:
        return bool(len(self._items.images)) and in_colour()

    @property
    def thumbnails_across(self) -> int:
        """How many thumbnails fit side by side."""
        return (terminal_width() - _GAP) // _THUMBNAIL_STEP

    def widths(self, rows: Sequence[int], places: Sequence[int], taken: int = 0) -> Widths:
        """The widths of as many of these columns as fit, in order, beside `taken` characters."""
        items = self._items
        names = self._items.table.columns
        room = terminal_width() - self._margin - taken
        longest = _MAX_CELL_WIDTH if items.kind == "table" else room
        widths = {}
        for at in places:
            cells = (display_width(excerpt(items.cell(row, at), longest)) for row in rows)
            need = max(1, min(display_width(names[at]), _MIN_NAME_WIDTH), *cells)
            if min(need, _MIN_CELL_WIDTH) + _GAP > room:
                break
            widths[at] = min(need, room - _GAP)
            room -= widths[at] + _GAP
        for at in widths:  # a long name gets what is left: it must not push a column out
            more = max(0, min(room, min(display_width(names[at]), _MAX_NAME_WIDTH) - widths[at]))
            widths[at] += more
            room -= more
        return widths

    def header(self, widths: Widths) -> None:
        if not self.shows_images:
            columns = self._items.table.columns
            names = "".join(f"  {fit(columns[at], room)}" for at, room in widths.items())
            echo(click.style(f"{'row':>{self._margin}}{names}".rstrip(), dim=True))

    def show(self, rows: Sequence[int], widths: Widths, placed: Sequence[int] = ()) -> None:
        numbers = {row: self._number(row, placed) for row in rows}
        if not self.shows_images:
            for row in rows:
                cells = (fit(self._items.cell(row, at), room) for at, room in widths.items())
                echo(f"{numbers[row]:>{self._margin}}  {'  '.join(cells)}".rstrip())
            return
        for start in range(0, len(rows), self.thumbnails_across):
            part = rows[start : start + self.thumbnails_across]
            for line in self._pictures(part, THUMBNAIL_SIDE, _THUMBNAIL_STEP):
                echo(f"  {line}")
            labels = "".join(fit(numbers[row], _THUMBNAIL_STEP) for row in part)
            echo(click.style(f"  {labels}".rstrip(), dim=True))

    def matches(
        self,
        found: SearchResult,
        homes: Mapping[int, str],
        order: Sequence[int],
        placed: Sequence[int],
    ) -> None:
        """A line for each row that was found, with its cluster, which `homes` gives."""
        items = self._items
        room = min(_MAX_CELL_WIDTH, max(map(display_width, ["cluster", *homes.values()])))
        places = list(dict.fromkeys([*found.columns[:_MATCHED_COLUMNS], *order]))
        available = self.widths(list(homes), places, taken=room + _GAP)
        widths = {at: available[at] for at in order if at in available}

        def line(number: str, home: str, cells: Iterable[str]) -> str:
            fitting = map(fit, [home, *cells], [room, *widths.values()])
            return f"{number:>{self._margin}}  {'  '.join(fitting)}".rstrip()

        echo(click.style(line("row", "cluster", items.table.columns[list(widths)]), dim=True))
        for row, home in homes.items():
            cells = (
                found.excerpt_around(items.cell(row, at), cell_width)
                for at, cell_width in widths.items()
            )
            echo(line(self._number(row, placed), home, cells))

    @property
    def min_lines(self) -> int:
        """The lines that `side_by_side` needs to show the first few columns."""
        fields = _MIN_FIELDS if self._items.kind == "text" else self._items.table.shape[1]
        image_lines = THUMBNAIL_SIDE // 2 if self.shows_images else 0
        return _FRAME_LINES + min(fields, _MIN_FIELDS) + image_lines

    def side_by_side(self, rows: Sequence[int], order: Sequence[int], lines: int | None) -> None:
        """Each row as a column, with long cells wrapped, within `lines` lines, or in full for None.

        If lines are short, the columns in which the rows agree are dropped, and then the last in
        `order`.
        """
        items = self._items
        names = items.table.columns
        places = list(order)
        spare_lines = _MAX_CELL_LINES * len(places)
        image_side = _LARGE_PIXELS
        if lines is not None:
            image_side = max(THUMBNAIL_SIDE // 2, min(image_side, 2 * (lines - _FRAME_LINES - 1)))
            image_lines = image_side // 2 if self.shows_images else 0
            spare_lines = max(1, lines - _FRAME_LINES - image_lines)
            if len(rows) > 1 and len(places) > min(spare_lines, _MAX_FIELDS):
                differing = [at for at in places if len({items.cell(i, at) for i in rows}) > 1]
                places = differing or places
            places = places[: min(spare_lines, _MAX_FIELDS)]
        margin = max(display_width(excerpt(names[at], _MAX_NAME_WIDTH)) for at in places) + _GAP
        room = (terminal_width() - margin) // len(rows) - _GAP
        max_characters = min(_MAX_CELL_LINES, spare_lines) * room
        fields = [[excerpt(items.cell(i, at), max_characters) for i in rows] for at in places]
        room = min(
            room, max(_LARGE_PIXELS, *(display_width(cell) for cells in fields for cell in cells))
        )
        say()
        numbers = "  ".join(fit(f"row {items.number(row)}", room) for row in rows)
        echo(click.style(" " * margin + numbers.rstrip(), bold=True))
        if self.shows_images:
            for line in self._pictures(rows, min(room, image_side), room + _GAP):
                echo(" " * margin + line)
        omitted = len(names)
        for at, cells in zip(places, fields, strict=True):
            field = _field(fit(names[at], margin - _GAP), cells, room)
            if lines is not None:
                field = field[:spare_lines]
                spare_lines -= len(field)
            omitted -= bool(field)
            for line in field:
                echo(line)
        if omitted:
            say(f"{counted(omitted, 'more column')}: r ROW shows all.", dim=True)

    def _number(self, row: int, placed: Sequence[int]) -> str:
        return f"{'*' if row in placed else ''}{self._items.number(row)}"

    def _pictures(self, rows: Sequence[int], side: int, step: int) -> list[str]:
        """Thumbnails `step` columns apart, two pixels to a half block."""
        side -= side % 2
        lines = [""] * (side // 2)
        for row in rows:
            pixels = np.asarray(picture(self._items, row, side).resize((side, side)))
            for y in range(side // 2):
                for top, bottom in zip(*pixels[2 * y : 2 * y + 2].tolist(), strict=True):
                    lines[y] += click.style("▀", fg=tuple(top), bg=tuple(bottom), reset=False)
                lines[y] += click.style("") + " " * (step - side)
        return [line.rstrip() for line in lines]


def _field(name: str, cells: list[str], room: int) -> list[str]:
    """The lines for one column: its name, and each row's cell wrapped to `room`."""
    # textwrap counts characters, and a wide one takes two columns.
    columns = [
        textwrap.wrap(cell, room if display_width(cell) == len(cell) else room // 2) or [""]
        for cell in cells
    ]
    lines = []
    for at, parts in enumerate(itertools.zip_longest(*columns, fillvalue="")):
        lead = " " * display_width(name) if at else click.style(name, dim=True)
        lines.append(f"{lead}  {'  '.join(fit(part, room) for part in parts).rstrip()}")
    return lines
