"""Write output files atomically, through a temporary file, so they appear whole or not at all."""

import csv
import os
import secrets
import shutil
import signal
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from truedraw._errors import ModelError
from truedraw._text import spreadsheet_safe


@contextmanager
def atomic_output(path: Path | None, inputs: Iterable[Path] = ()) -> Iterator[BinaryIO]:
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


def csv_table(frame: Any) -> bytes:
    """A DataFrame as CSV, with its texts quoted so that they stay texts in a spreadsheet."""
    safe = frame.map(lambda cell: spreadsheet_safe(cell) if isinstance(cell, str) else cell)
    text: str = safe.to_csv(index=False, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    return text.encode()


@contextmanager
def _terminate_as_interrupt() -> Iterator[None]:
    """Treat SIGTERM as Ctrl-C, so that `kill` and `timeout` leave no draft behind."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)
