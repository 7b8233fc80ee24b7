"""Tables of integers as CSV."""

import csv
import io
from collections.abc import Iterable, Iterator

import numpy as np

from truedraw._text import spreadsheet_safe
from truedraw.model import Ints

_BLOCK_CELLS = 1 << 16  # formatted at once: small enough to stay in the cache


def csv_header(names: Iterable[str]) -> bytes:
    line = io.StringIO()
    # Some spreadsheets split on semicolons, and would take what follows one for a new cell.
    cells = [spreadsheet_safe(name) for name in names]
    quote = any(";" in cell for cell in cells)
    writer = csv.writer(
        line, lineterminator="\n", quoting=csv.QUOTE_ALL if quote else csv.QUOTE_MINIMAL
    )
    writer.writerow(cells)
    return line.getvalue().encode()


def csv_rows(values: Ints) -> Iterator[bytes]:
    """The rows as text, a digit position at a time: Python's own formatting is the bottleneck."""
    if not values.shape[1]:
        yield b"\n" * len(values)
        return
    step = max(1, _BLOCK_CELLS // values.shape[1])
    for start in range(0, len(values), step):
        block = values[start : start + step]
        rest = np.abs(block)
        sign_width = int(block.min() < 0)
        largest = int(rest.max())
        rest = rest.astype(np.min_scalar_type(largest))
        digits = len(str(largest))
        # A cell is [sign] digits separator, with zero bytes for what it does not need.
        text = np.empty((*block.shape, sign_width + digits + 1), dtype=np.uint8)
        if sign_width:
            text[..., 0] = (block < 0) * ord("-")
        for place in range(digits):
            higher = rest // 10
            digit = (rest - 10 * higher).astype(np.uint8) + ord("0")
            # From the right, before the separator. A leading zero becomes a zero byte.
            text[..., -2 - place] = digit * (rest > 0) if place else digit
            rest = higher
        text[..., -1] = ord(",")
        text[:, -1, -1] = ord("\n")
        yield text.tobytes().translate(None, b"\0")
