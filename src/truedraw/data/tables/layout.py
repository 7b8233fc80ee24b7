"""Find where a table lies in a file: its separator, its header and its first row of data.

Files may have titles above the header, or no header. The choice is made from `top`: the first few
records that are not empty.
"""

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

TOP_ROWS = 60  # rows that the layout is judged from
_MAX_COLUMNS_INSPECTED = 200  # for the same purpose


def records(lines: Iterable[str], separator: str, quoted: bool = True) -> Iterator[NumberedRecord]:
    """The rows of delimited text. A quote that is never closed is an error, not one long cell."""
    leading_padding = " " if separator == " " else ""
    reader = csv.reader(
        (line.rstrip("\n").rstrip(" ").lstrip(leading_padding) + "\n" for line in lines),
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
    """The separator that a `sep=` line declares, or that cuts the most lines into equal widths."""
    if lines and (declared := re.fullmatch(r'"?sep=(.)"?\s*', lines[0], re.IGNORECASE)):
        return declared[1]

    def agreement(separator: str) -> int:
        rows = [row for row in csv.reader(lines, delimiter=separator) if filled(row)]
        widths = Counter(len(row) for row in rows).most_common(1)
        return widths[0][1] if widths and widths[0][0] > 1 else 0

    # On a tie the comma comes last, since it may be a decimal mark.
    best = max("\t;|,", key=agreement)
    if agreement(best):
        return best
    # No separator gives several columns. Spaces do, if the lower half is rows of several numbers.
    words = [word for line in lines[len(lines) // 2 :] for word in line.split()]
    spaced = len(words) > len(lines) - len(lines) // 2 and all(map(is_number, words))
    return " " if spaced else ","


def filled(cells: Iterable[Any]) -> int:
    """How many of the cells are not blank."""
    return sum(cell != "" and not str(cell).isspace() for cell in cells)


def find_names(top: list[NumberedRecord], known: IsKnownName) -> int | None:
    """The position in `top` of the row with the most known names, if any row has one."""
    hits = [sum(bool(known(str(cell))) for cell in cells) for _, cells in top]
    return hits.index(max(hits)) if any(hits) else None


def find_header(top: list[NumberedRecord]) -> tuple[int, bool]:
    """The position in `top` where the table starts, and whether that row holds names.

    Titles fill few cells, so only rows with over half the usual number are candidates. The data
    starts at the first of them with over half the usual count of numbers. The header is a candidate
    above that, if there is one.
    """
    fills = [filled(cells[:_MAX_COLUMNS_INSPECTED]) for _, cells in top]
    numbers = [sum(map(_is_value, cells[:_MAX_COLUMNS_INSPECTED])) for _, cells in top]
    usual_fill = statistics.median_high(fills)
    usual_numbers = statistics.median_high(numbers[len(top) // 2 :])
    candidates = [at for at, fill in enumerate(fills) if 2 * fill > usual_fill]
    if not usual_numbers:  # all text: only its width tells a header from a title
        # A header may leave its first cell empty, above a column of row names.
        header_widths = {at: fills[at] + (top[at][1][0] == "") for at in candidates}
        return next(at for at in candidates if header_widths[at] >= usual_fill), True
    first_data = next((at for at in candidates if 2 * numbers[at] > usual_numbers), candidates[-1])
    if above := [at for at in candidates if at < first_data]:
        # The fullest row; of equals, one after an empty line; then the first, as units come second.
        return max(above, key=lambda at: (fills[at], at > 0 and _after_gap(top, at))), True
    line, first_cells = top[first_data]
    if first_data and line == 2 and len(top[first_data - 1][1]) == 1 and len(first_cells) == 2:
        raise ModelError(
            "line 1 has one cell and the next has two, so it is a title or the commas are decimal "
            "commas: pass --header 0 after deleting the title, or write decimal points"
        )
    # A row of numbers is a header if it counts up, as years do, unless every row does.
    is_header = _counts_up(first_cells) and not all(_counts_up(row) for _, row in top[first_data:])
    return first_data, is_header


def _is_value(cell: object) -> bool:
    """A number, perhaps with a unit, and not a name such as 2nd."""
    return is_number(cell) or (isinstance(cell, str) and is_number(cell.strip().partition(" ")[0]))


def _after_gap(top: list[NumberedRecord], at: int) -> bool:
    return top[at][0] > top[at - 1][0] + 1


def _counts_up(cells: Sequence[Any]) -> bool:
    """Whether the numbers rise in equal steps, like the names 0, 1, 2 or 2019, 2020, 2021."""
    values = [read_number(cell)[0] for cell in cells if is_number(cell)]
    steps = {b - a for a, b in itertools.pairwise(values)}
    is_evenly_spaced = steps == {1} or (len(values) > 3 and len(steps) == 1 and min(steps) > 0)
    return is_evenly_spaced and values[0].is_integer()
