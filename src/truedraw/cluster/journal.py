"""The journal's file: one JSON object a line, only ever appended to, by one writer at a time.

A crash can leave a *torn* last line, which is ignored on reading and replaced by the next write.
`records.py` says what the lines hold.
"""

import errno
import json
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from truedraw._errors import ModelError
from truedraw.cluster.errors import JournalChangedError

Record = dict[str, Any]
PathLike = str | os.PathLike[str]

VERSION = 2
_FORMAT = "truedraw-journal"
_LOCK_SECONDS = 30  # a writer holds the lock for one write, so a longer wait means that it hangs


@dataclass
class Journal:
    """An open journal. Its whole records stop at byte `end`, and `torn` is what follows them.

    `pending` goes before the next record: a missing line end, or a note of changed data.
    """

    path: Path
    end: int = 0
    torn: bytes = b""
    pending: bytes = b""

    @classmethod
    def create(cls, path: PathLike, header: Record) -> "Journal":
        """The file appears with its whole first line, or not at all."""
        line = line_of({"format": _FORMAT, "version": VERSION} | header)
        journal = cls(Path(path).resolve(), len(line))
        with journal._locked(f"cannot create the journal {path}"):
            if is_begun(journal.path):
                raise journal.changed()
            write_whole(journal.path, line, like=journal.path)
        return journal

    @classmethod
    def open(cls, path: PathLike) -> tuple["Journal", dict[int, Record]]:
        """The journal, and its records by line number, the header first."""
        content, torn, records = _read(path)
        pending = b"" if content.endswith(b"\n") else b"\n"
        return cls(Path(path).resolve(), len(content), torn, pending), records

    def append(self, *records: Record) -> None:
        """Return only once the records, and what is pending, are on disk."""
        if lines := self.pending + b"".join(map(line_of, records)):
            with self._locked(f"cannot write to the journal {self.path}, so nothing was recorded"):
                self._write(lines)

    def changed(self) -> JournalChangedError:
        """The error to raise when another writer has changed the file."""
        return JournalChangedError(
            f"the journal {self.path} was changed by something else, perhaps a second run: call "
            "InteractiveClustering.resume(journal, X) to go on from its end"
        )

    @contextmanager
    def _locked(self, failure: str) -> Iterator[None]:
        """Hold the journal's lock. An OSError becomes a ModelError that starts with `failure`."""
        from filelock import FileLock, Timeout

        try:
            self.path.parent.stat()  # or the lock would make the folder
            with FileLock(self.path.with_name(f".{self.path.name}.lock"), timeout=_LOCK_SECONDS):
                yield
        except OSError as error:
            cause = "another run holds its lock" if isinstance(error, Timeout) else error.strerror
            raise ModelError(f"{failure}: {cause}") from None

    def _write(self, lines: bytes) -> None:
        """Replace the torn tail by `lines`, provided that the file still ends as it did."""
        with self.path.open("r+b", buffering=0) as file:
            size = file.seek(0, os.SEEK_END)
            file.seek(self.end)
            if size < self.end or file.read() != self.torn:
                raise self.changed()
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


def is_begun(path: PathLike) -> bool:
    """Whether the path holds a file that must not be overwritten.

    That is any file but a journal which was cut short within its header, and so holds no answer.
    """
    _check_path(path)
    try:
        with open(path, "rb") as file:
            first = file.readline()
    except OSError:
        return os.path.exists(path)
    start = line_of({"format": _FORMAT}).rstrip(b"}\n")
    if not os.path.isfile(path) or not start.startswith(first[: len(start)]):
        return True
    try:
        json.loads(first)
    except ValueError:
        return b"\n" in first or b"\r" in first
    return True


def latest(lines: dict[int, Record], key: str) -> Any:
    """What the last line with this key has for it, or None."""
    return next((record[key] for record in reversed(lines.values()) if key in record), None)


def line_of(record: Record) -> bytes:
    return json.dumps(record).encode() + b"\n"


def write_whole(path: Path, content: bytes, like: Path) -> None:
    """Replace the file atomically, with the permissions of `like`.

    A crash or a full disk leaves it as it was.
    """
    draft = path.with_name(f".truedraw-{secrets.token_hex(6)}.part")
    try:
        with draft.open("xb") as file:
            with suppress(OSError):
                shutil.copymode(like, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    with suppress(OSError):  # Windows and some file systems cannot sync a folder
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)  # or a power cut could lose the file's name
        finally:
            os.close(folder)


@contextmanager
def reading_line(path: PathLike, line: int) -> Iterator[None]:
    """Turn errors from using a line into a ModelError that names it: users may edit the file."""
    try:
        yield
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise ModelError(f"cannot use line {line} of the journal {path}: {cause}") from None


def _read(path: PathLike) -> tuple[bytes, bytes, dict[int, Record]]:
    """The bytes of the whole records, those of a write that was cut short, and the records."""
    _check_path(path)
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


def _check_path(path: object) -> None:
    """`open` would take True or False for a file descriptor, and close stdout or stdin."""
    if not isinstance(path, str | os.PathLike):
        raise ModelError(f"journal must be a file's path, such as 'answers.jsonl', not {path!r}")


def _check_header(header: Record, path: PathLike) -> None:
    if header.get("format") != _FORMAT:
        raise ModelError(
            f"{path} is empty or not a truedraw journal: its first line must be the header, as "
            "UTF-8 text"
        )
    if header.get("version") not in range(1, VERSION + 1):
        raise ModelError(
            f"the journal {path} has version {header.get('version')!r}, and this truedraw reads "
            f"up to version {VERSION}: upgrade truedraw"
        )
