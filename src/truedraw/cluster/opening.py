"""Beginning a journal, and opening one again: its table, its settings and its answers.

To open one is to replay its lines, and then to match the current data to the rows that it saw last.
`Register` keeps those rows' hashes, and `History` the answers.
"""

from dataclasses import dataclass, replace

import numpy as np

from truedraw._errors import ModelError
from truedraw._text import counted
from truedraw.cluster import records
from truedraw.cluster.concepts.protocol import Concepts
from truedraw.cluster.concepts.subsets import Subsets
from truedraw.cluster.data import Data, digest
from truedraw.cluster.errors import DataMismatchError
from truedraw.cluster.following import Saved, follow
from truedraw.cluster.history import History
from truedraw.cluster.journal import (
    VERSION,
    Journal,
    PathLike,
    Record,
    is_begun,
    latest,
    line_of,
    reading_line,
)
from truedraw.cluster.partition import renumber
from truedraw.cluster.rows.fingerprint import Fingerprint
from truedraw.cluster.rows.register import Register
from truedraw.cluster.settings import Settings
from truedraw.model.core import Ints


@dataclass(frozen=True, eq=False)
class Opened:
    """All that a run is made of. `changes` says how the data differs from the journal's."""

    data: Data
    concepts: Concepts
    settings: Settings
    history: History
    header: Record
    changes: tuple[str, ...] = ()


def begin(
    path: PathLike | None, data: Data, concepts: Concepts, settings: Settings, unstated: list[str]
) -> Opened:
    """A new run, or the one in the journal, if that was begun in the same way.

    `unstated` names the settings that the user did not give. For those, the journal's values hold.
    """
    header = {"concepts": records.write_concepts(concepts)} | settings.record()
    if path is not None and is_begun(path):
        try:
            opened = reopen(path, data, concepts, unless_changed=True)
            _check_same(opened.header, header, ignored=[*unstated, "init"])
            _check_same_init(opened.settings.init, settings.init)
        except DataMismatchError:
            raise
        except ModelError as error:
            raise type(error)(
                f"{error}. A journal is never overwritten: give another path"
            ) from None
        return replace(opened, settings=replace(opened.settings, backend=settings.backend))
    history = History(len(data.X), tolerant=settings.tolerance > 0)
    if path is not None:
        if data.items is not None:
            header["features"] = data.items.recipe
        table = Fingerprint.of(data.cells())
        header["data"] = Register.empty().record(table, np.arange(len(data.X)), digest(data.X))
        history.journal = Journal.create(path, header)
    return Opened(data, concepts, settings, history, header)


def reopen(
    path: PathLike,
    data: Data,
    concepts: Concepts | None,
    unless_changed: bool = False,
    same_rows: bool = False,
) -> Opened:
    """The run in a journal, on the current data.

    `concepts`, if given, replaces the journal's concept class. With `unless_changed` it does not if
    the run has since gone on with another class than it began with.

    What changed in the data is written with the next answer, or now if the user confirmed it.
    """
    journal, lines = Journal.open(path)
    first = min(lines)
    converted = None
    if lines[first]["version"] < VERSION:
        # Only an old journal needs this module, and the encoders that it imports.
        from truedraw.cluster.migration import convert

        converted = convert(journal, lines, data)
        journal, lines = converted.journal, converted.lines
    with reading_line(path, first):
        settings = Settings.read(lines[first])
        began = lines[first]["concepts"]
    last = max(number for number, record in lines.items() if "concepts" in record)
    if concepts is None or (unless_changed and lines[last]["concepts"] != began):
        with reading_line(path, last):
            concepts = records.read_concepts(lines[last]["concepts"])
    register, history = _replayed(path, lines, settings)

    # These are tested for lying close together, which the clusters of Subsets need not do.
    clusters = [] if isinstance(concepts, Subsets) else history.clusters_shown()
    changes = converted.confirm(clusters, same_rows) if converted else []
    saved = Saved(path, register, recipe=latest(lines, "features"), clusters=clusters)
    followed = follow(saved, data, same_rows)
    history.follow(followed.numbers)
    history.journal = journal
    if followed.record:
        journal.pending += line_of(followed.record)
    if followed.was_confirmed or (converted and converted.why_unproved):
        journal.append()  # writes what is pending
    changes = [*changes, *followed.changes]
    in_conflict = history.in_conflict
    if missing := history.set_aside - in_conflict:
        changes.append(f"{counted(missing, 'answer')} set aside, about rows that are missing.")
    if in_conflict:
        changes.append(f"{counted(in_conflict, 'answer')} set aside, contradicted by another.")
    settings = replace(settings, init=history.moved_from_first_table(settings.init))
    return Opened(
        followed.data, concepts, settings, history, header=lines[first], changes=tuple(changes)
    )


def _replayed(
    path: PathLike, lines: dict[int, Record], settings: Settings
) -> tuple[Register, History]:
    """The rows and the answers as the journal's last line left them."""
    (first, header), *rest = lines.items()
    with reading_line(path, first):
        register = Register.empty().after(header["data"])
    history = History(len(register.numbers), tolerant=settings.tolerance > 0)
    for number, record in rest:
        with reading_line(path, number):
            if "data" in record:
                register = register.after(record["data"])
                history.follow(register.numbers)
            else:
                history.replay(record)
    return register, history


def _check_same(begun: Record, wanted: Record, ignored: list[str]) -> None:
    """Raise unless the journal's header has the wanted settings."""
    for name, value in wanted.items():
        if begun.get(name) != value and name not in ignored:
            raise _begun_with(f"{name}={begun.get(name)!r}")


def _check_same_init(begun: Ints | None, given: Ints | None) -> None:
    """Raise unless the two partition the journal's first rows alike. Both label current rows."""
    if begun is None and given is None:
        return
    if begun is not None and given is not None and len(begun) == len(given):
        is_old = begun >= 0
        if np.array_equal(renumber(begun[is_old]), renumber(given[is_old])):
            return
    raise _begun_with("another init")


def _begun_with(setting: str) -> ModelError:
    return ModelError(
        f"the journal already exists, and was begun with {setting}. "
        "InteractiveClustering.resume(journal, X) goes on with its own settings"
    )
