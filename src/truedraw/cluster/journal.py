"""The journal's file: one JSON object a line, only ever appended to, by one writer at a time.

`records.py` says what the lines hold.
"""

import errno
import hashlib
import json
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from truedraw._errors import ModelError
from truedraw.cluster.errors import JournalChangedError, OtherDataError
from truedraw.model.core import Floats

Record = dict[str, Any]
PathLike = str | os.PathLike[str]

_FORMAT, _VERSION = "truedraw-journal", 1
_LOCK_SECONDS = 30  # a writer holds the lock for one write, so a longer wait means that it hangs


@dataclass
class Journal:
    """An open journal. Its whole records stop at byte `end`, and `torn` is what follows them.

    `pending` goes before the next record: a missing line end, or a note of appended rows.
    """

    path: Path
    end: int = 0
    torn: bytes = b""
    pending: bytes = b""

    @classmethod
    def create(cls, path: PathLike, X: Floats, settings: Record) -> "Journal":
        journal = cls(Path(path).resolve())
        try:
            journal.path.touch(exist_ok=False)
        except OSError as error:
            raise ModelError(f"cannot create the journal {path}: {error.strerror}") from None
        journal.append({"format": _FORMAT, "version": _VERSION, "data": _fingerprint(X)} | settings)
        with suppress(OSError):  # Windows and some file systems cannot sync a folder
            folder = os.open(journal.path.parent, os.O_RDONLY)
            try:
                os.fsync(folder)  # or a power cut could lose the file's name
            finally:
                os.close(folder)
        return journal

    @classmethod
    def open(cls, path: PathLike, X: Floats) -> tuple["Journal", dict[int, Record]]:
        """The journal, and its records by line number, the header first.

        X may have more rows than the journal knows of, after those that it does.
        """
        content, torn, records = _read(path)
        journal = cls(Path(path).resolve(), len(content), torn)
        if not content.endswith(b"\n"):
            journal.pending = b"\n"
        written = [record.get("data") for record in records.values() if "data" in record] or [None]
        rows = written[-1].get("rows") if isinstance(written[-1], dict) else None
        if not isinstance(rows, int) or written[-1] != _fingerprint(X[:rows]):
            raise OtherDataError(
                f"the journal {path} was written for other data: its fingerprint is "
                f"{written[-1]}, and that of X is {_fingerprint(X)}. Pass the same values, "
                "in the same order and scaled the same way; new rows may follow them"
            )
        if rows < len(X):
            journal.pending += _line({"data": _fingerprint(X)})
        return journal, records

    def append(self, record: Record) -> None:
        """Return only once the record is on disk."""
        from filelock import FileLock, Timeout

        try:
            with FileLock(self.path.with_name(f".{self.path.name}.lock"), timeout=_LOCK_SECONDS):
                self._write(self.pending + _line(record))
        except OSError as error:
            cause = "another run holds its lock" if isinstance(error, Timeout) else error.strerror
            raise ModelError(
                f"cannot write to the journal {self.path}, so nothing was recorded: {cause}"
            ) from None

    def _write(self, lines: bytes) -> None:
        with self.path.open("r+b", buffering=0) as file:
            size = file.seek(0, os.SEEK_END)
            file.seek(self.end)
            if size < self.end or file.read() != self.torn:
                raise JournalChangedError(
                    f"the journal {self.path} was changed by something else, perhaps a second "
                    "run: call InteractiveClustering.resume(journal, X) to go on from its end"
                )
            try:
                file.truncate(file.seek(self.end))
                self.torn = b""
                if file.write(lines) != len(lines):
                    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
                os.fsync(file.fileno())
            except BaseException:
                file.truncate(self.end)  # or another run could build on a record that we disown
                raise
        self.end += len(lines)
        self.pending = b""


def read_header(path: PathLike) -> Record:
    """A journal's first record: the table and the settings that it was begun with."""
    _, _, records = _read(path)
    return next(iter(records.values()))


def _read(path: PathLike) -> tuple[bytes, bytes, dict[int, Record]]:
    """The bytes of the whole records, those of a write that was cut short, and the records."""
    try:
        content = Path(path).read_bytes()
    except OSError as error:
        raise ModelError(f"cannot read the journal {path}: {error.strerror}") from None
    records: dict[int, Record] = {}
    torn = b""
    for number, line in enumerate(content.splitlines(keepends=True), start=1):
        if not line.strip():
            continue
        try:
            records[number] = {**json.loads(line)}
        except (TypeError, ValueError):
            if records and line.endswith((b"\n", b"\r")):
                raise ModelError(
                    f"line {number} of the journal {path} is damaged: mend it, or delete it "
                    "and the lines after it to go on from the answers before"
                ) from None
            torn = line
            break
    _check_header(next(iter(records.values()), {}), path)
    return content.removesuffix(torn), torn, records


def _line(record: Record) -> bytes:
    return json.dumps(record).encode() + b"\n"


def _fingerprint(X: Floats) -> Record:
    digest = hashlib.sha256(np.ascontiguousarray(X, dtype="<f8").data).hexdigest()
    return {"rows": X.shape[0], "columns": X.shape[1], "sha256": digest}


def _check_header(header: Record, path: PathLike) -> None:
    if header.get("format") != _FORMAT:
        raise ModelError(
            f"{path} is empty or not a truedraw journal: its first line must be the header, as "
            "UTF-8 text"
        )
    if header.get("version") != _VERSION:
        raise ModelError(
            f"the journal {path} has version {header.get('version')!r}, and this truedraw reads "
            f"version {_VERSION}: upgrade truedraw"
        )
