"""Beginning a journal, and opening one again: its table, its settings and its answers."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Self

from truedraw._errors import ModelError
from truedraw.cluster import records
from truedraw.cluster.concepts.protocol import Concepts
from truedraw.cluster.errors import OtherDataError
from truedraw.cluster.history import History
from truedraw.cluster.journal import Journal, PathLike, Record, read_header
from truedraw.cluster.settings import Settings
from truedraw.cluster.table import as_table
from truedraw.data.items import Items, items_of
from truedraw.model.core import Floats


@dataclass(frozen=True, eq=False)
class Data:
    """The features, with the items that they were made from, or a DataFrame's column names."""

    X: Floats
    items: Items | None
    columns: list[Any] | None

    @classmethod
    def of(cls, given: Any) -> Self:
        if (items := items_of(given)) is not None:
            return cls(as_table(items.X), items, None)
        return cls(
            as_table(given), None, list(given.columns) if hasattr(given, "columns") else None
        )

    def alike(self, given: Any) -> Floats:
        """New rows, on the same features."""
        if self.items is not None:
            given = self.items.features_of(given)
        if self.columns and hasattr(given, "columns") and list(given.columns) != self.columns:
            if missing := [name for name in self.columns if name not in given.columns]:
                raise ModelError(f"X_new lacks the columns {missing}")
            given = given[self.columns]
        new = as_table(given.X if isinstance(given, Items) else given)
        if new.shape[1] != self.X.shape[1]:
            raise ModelError(f"X_new has {new.shape[1]} columns, but X has {self.X.shape[1]}")
        return new


@dataclass(frozen=True, eq=False)
class Opened:
    """All that a run is made of."""

    data: Data
    concepts: Concepts
    settings: Settings
    history: History


def begin(
    path: PathLike | None, data: Data, concepts: Concepts, settings: Settings, any_seed: bool
) -> Opened:
    """A new run, or the one in the journal, if that was begun in the same way."""
    header = {"concepts": records.write_concepts(concepts)} | settings.record()
    if path is not None and os.path.exists(path):
        try:
            _check_same(read_header(path), header, any_seed)
            opened = reopen(path, data, concepts, unless_changed=True)
        except ModelError as error:
            raise type(error)(
                f"{error}. A journal is never overwritten: give another path"
            ) from None
        return replace(opened, settings=replace(opened.settings, backend=settings.backend))
    history = History(len(data.X), tolerant=settings.tolerance > 0)
    if path is not None:
        if data.items is not None and (recipe := data.items.recipe) is not None:
            header["features"] = recipe
        history.journal = Journal.create(path, data.X, header)
    return Opened(data, concepts, settings, history)


def reopen(
    path: PathLike, data: Data, concepts: Concepts | None, unless_changed: bool = False
) -> Opened:
    """The run in a journal. `concepts` replaces its class, or only the one that it began with."""
    data, journal, lines = _open(path, data)
    first = min(lines)
    with _reading(path, first):
        settings = Settings.read(lines[first])
        m = lines[first]["data"]["rows"]
        latest = max(number for number, record in lines.items() if "concepts" in record)
        began = lines[first]["concepts"]
    if concepts is None or (unless_changed and lines[latest]["concepts"] != began):
        with _reading(path, latest):
            concepts = records.read_concepts(lines[latest]["concepts"])
    history = History(len(data.X), tolerant=settings.tolerance > 0)
    for number, record in list(lines.items())[1:]:
        with _reading(path, number):
            if "data" in record:
                m = record["data"]["rows"]
            else:
                history.replay(record, m)
    history.journal = journal
    return Opened(data, concepts, settings, history)


def _open(path: PathLike, data: Data) -> tuple[Data, Journal, dict[int, Record]]:
    """The journal and its lines, with the features that it was begun with."""
    header = read_header(path)
    if data.items is not None and header.get("features") is not None:
        data = Data.of(data.items.as_begun(header["features"]))
    try:
        return data, *Journal.open(path, data.X)
    except OtherDataError as error:
        if data.items is None or "features" in header:
            raise
        try:  # the first release made other features, and did not record how
            data = Data.of(data.items.as_begun(None, rows=header["data"]["rows"]))
            return data, *Journal.open(path, data.X)
        except (ModelError, LookupError, TypeError):
            raise error from None


def _check_same(header: Record, wanted: Record, any_seed: bool) -> None:
    begun = {"tolerance": 0} | header
    for name, value in wanted.items():
        if begun.get(name) != value and not (name == "seed" and any_seed):
            was = "another init" if name == "init" else f"{name}={begun.get(name)!r}"
            raise ModelError(
                f"the journal already exists, and was begun with {was}. "
                "InteractiveClustering.resume(journal, X) goes on with its own settings"
            )


@contextmanager
def _reading(path: PathLike, line: int) -> Iterator[None]:
    """A line may have been edited by hand, in any way."""
    try:
        yield
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise ModelError(f"cannot use line {line} of the journal {path}: {cause}") from None
