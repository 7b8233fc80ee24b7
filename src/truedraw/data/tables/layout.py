"""Where a table lies in a grid of cells: its separator, its header and its rows."""

import csv
import itertools
import re
import statistics
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from truedraw._errors import ModelError
from truedraw.data.tables.numbers import is_number, read_number

NumberedRecord = tuple[int, Sequence[Any]]  # its first line, counted from 1, and its cells
IsKnownName = Callable[[str], object]  # true for a name that the header is expected to hold

TOP = 60  # rows that the layout is judged from
_WIDEST = 200  # and columns


def records(lines: Iterable[str], separator: str, quoted: bool = True) -> Iterator[NumberedRecord]:
    """The rows of delimited text. A quote that is never closed is an error, not one long cell."""
    ends = " " if separator == " " else ""
    reader = csv.reader(
        (line.rstrip("\n").rstrip(" ").lstrip(ends) + "\n" for line in lines),
        delimiter=separator,
        skipinitialspace=True,
        strict=True,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
    )
    start = 1
    try:
        for cells in reader:
            yield start, cells
            start = reader.line_num + 1
    except csv.Error as error:
        raise csv.Error(f"line {start} has a stray or unclosed quote ({error})") from None


def find_separator(lines: list[str]) -> str:
    """The one that cuts the most lines into the same number of cells."""
    if lines and (told := re.fullmatch(r'"?sep=(.)"?\s*', lines[0], re.IGNORECASE)):
        return told[1]

    def agreement(separator: str) -> int:
        rows = [row for row in csv.reader(lines, delimiter=separator) if filled(row)]
        widths = Counter(len(row) for row in rows).most_common(1)
        return widths[0][1] if widths and widths[0][0] > 1 else 0

    # On a tie the comma comes last, since it may be a decimal mark.
    best = max("\t;|,", key=agreement)
    if agreement(best):
        return best
    words = [word for line in lines[len(lines) // 2 :] for word in line.split()]
    spaced = len(words) > len(lines) - len(lines) // 2 and all(map(is_number, words))
    return " " if spaced else ","


def filled(cells: Iterable[Any]) -> int:
    return sum(cell != "" and not str(cell).isspace() for cell in cells)


def find_names(top: list[NumberedRecord], known: IsKnownName) -> int | None:
    """The position in `top` of the row with the most known names, if any row has one."""
    hits = [sum(bool(known(str(cell))) for cell in cells) for _, cells in top]
    return hits.index(max(hits)) if any(hits) else None


def find_header(top: list[NumberedRecord]) -> tuple[int, bool]:
    """The position in `top` where the table starts, and whether that row holds names."""
    fills = [filled(cells[:_WIDEST]) for _, cells in top]
    numbers = [sum(map(_is_value, cells[:_WIDEST])) for _, cells in top]
    usual_fill = statistics.median_high(fills)
    usual_numbers = statistics.median_high(numbers[len(top) // 2 :])
    wide = [at for at, fill in enumerate(fills) if 2 * fill > usual_fill]
    if not usual_numbers:  # all text: only its width tells a header from a title
        return next(at for at in wide if fills[at] >= usual_fill - (top[at][1][0] == "")), True
    first = next((at for at in wide if 2 * numbers[at] > usual_numbers), wide[-1])
    if above := [at for at in wide if at < first]:
        # The fullest row; of equals, one after an empty line; then the first, as units come second.
        return max(above, key=lambda at: (fills[at], at > 0 and _after_gap(top, at))), True
    if first and len(top[first - 1][1]) == 1 and len(top[first][1]) == 2 and top[first][0] == 2:
        raise ModelError(
            "line 1 has one cell and the next has two, so it is a title or the commas are decimal "
            "commas: pass --header 0 after deleting the title, or write decimal points"
        )
    return first, _counts_up(top[first][1]) and not all(_counts_up(row) for _, row in top[first:])


def _is_value(cell: object) -> bool:
    """A number, perhaps with a unit, and not a name such as 2nd."""
    return is_number(cell) or (isinstance(cell, str) and is_number(cell.strip().partition(" ")[0]))


def _after_gap(top: list[NumberedRecord], at: int) -> bool:
    return top[at][0] > top[at - 1][0] + 1


def _counts_up(cells: Sequence[Any]) -> bool:
    """Names such as 0, 1, 2 or 2019, 2020, 2021."""
    values = [read_number(cell)[0] for cell in cells if is_number(cell)]
    steps = {b - a for a, b in itertools.pairwise(values)}
    even = steps == {1} or (len(values) > 3 and len(steps) == 1 and min(steps) > 0)
    return even and values[0].is_integer()
