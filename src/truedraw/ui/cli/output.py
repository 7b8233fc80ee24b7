"""Integer tables as CSV, and files that appear whole or not at all."""

import csv
import io
import os
import secrets
import shutil
import signal
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np

from truedraw._errors import ModelError
from truedraw._text import spreadsheet_safe
from truedraw.model import Ints

_CELLS = 1 << 16  # formatted at once: small enough to stay in the cache


@contextmanager
def whole_file(path: Path | None, inputs: Iterable[Path] = ()) -> Iterator[BinaryIO]:
    """A stream that becomes `path` only if the block succeeds; standard output for None or -."""
    if path is None or str(path) == "-":
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    if path.exists():
        if any(path.samefile(source) for source in inputs):
            raise ModelError(f"the output {path} is also an input: choose another name")
        if not path.is_file():  # a pipe or a device must be written to, not replaced
            with path.open("wb") as stream:
                yield stream
            return
        if not os.access(path, os.W_OK):
            raise ModelError(f"cannot write {path}: it is read-only")
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".truedraw-{secrets.token_hex(6)}.part")
    try:
        with _terminate_as_interrupt():
            with draft.open("xb") as stream:
                if target.exists():
                    shutil.copymode(target, draft)
                yield stream
            draft.replace(target)
    except OSError as error:
        raise ModelError(f"cannot write {path}: {error.strerror}") from None
    finally:
        if draft.exists():
            draft.unlink()


@contextmanager
def _terminate_as_interrupt() -> Iterator[None]:
    """So that `kill` and `timeout` leave no draft behind."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)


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
    step = max(1, _CELLS // values.shape[1])
    for start in range(0, len(values), step):
        block = values[start : start + step]
        rest, signed = np.abs(block), int(block.min() < 0)
        largest = int(rest.max())
        rest, digits = rest.astype(np.min_scalar_type(largest)), len(str(largest))
        # A cell is [sign] digits separator, with zero bytes for what it does not need.
        text = np.empty((*block.shape, signed + digits + 1), dtype=np.uint8)
        if signed:
            text[..., 0] = (block < 0) * ord("-")
        for place in range(digits):
            higher = rest // 10
            digit = (rest - 10 * higher).astype(np.uint8) + ord("0")
            text[..., -2 - place] = digit * (rest > 0) if place else digit
            rest = higher
        text[..., -1] = ord(",")
        text[:, -1, -1] = ord("\n")
        yield text.tobytes().translate(None, b"\0")
