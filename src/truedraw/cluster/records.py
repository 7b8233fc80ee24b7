"""The parts of a journal's lines, to and from JSON. docs/journals.md has the format.

They are answers, concept classes, *boards* (the clustering on show, with its ids and names) and
*covers* (the weights with which `driver.py` chose a question). m is the number of rows in the
table.
"""

from dataclasses import asdict, is_dataclass
from importlib import import_module
from typing import get_args

import numpy as np

from truedraw._errors import ModelError
from truedraw.cluster.answers import Answer, Label, Name, frozen, numbers, rows_fit
from truedraw.cluster.board import Board
from truedraw.cluster.concepts.protocol import Concepts
from truedraw.cluster.driver import Cover
from truedraw.cluster.journal import Record
from truedraw.cluster.packing import pack, unpack
from truedraw.cluster.partition import clusters_of
from truedraw.cluster.table import as_count
from truedraw.model.core import Ints

_LABEL_BYTES = 8
_ANSWERS = {kind.__name__.lower(): kind for kind in get_args(Answer)}
_BUILT_IN = {
    name: f"truedraw.cluster.concepts.{name.lower()}"
    for name in ("Boxes", "Halfspaces", "Neighbors", "Subsets")
}


def write_answer(answer: Answer) -> Record:
    record: Record = {
        "answer": type(answer).__name__.lower(),
        "of": [int(value) for value in numbers(answer)],
        "rows": [_write_rows(rows) for rows in answer.rows],
    }
    if isinstance(answer, Name | Label):
        record["name"] = answer.name
    return record


def read_answer(record: Record, m: int) -> Answer:
    if record["answer"] not in _ANSWERS:
        raise ValueError(f"{record['answer']!r} is not one of {', '.join(_ANSWERS)}")
    kind = _ANSWERS[record["answer"]]
    name = [record["name"]] if kind in (Name, Label) else []
    rows = tuple(_read_rows(text, m) for text in record["rows"])
    answer: Answer = kind(*record["of"], *name, rows=rows)
    if not rows_fit(answer, m):
        raise ValueError("the rows do not fit the answer")
    return answer


def write_cover(cover: Cover) -> Record:
    return {"k": cover.k, "doublings": list(cover.doublings.items())}


def read_cover(record: Record, m: int) -> Cover:
    # Indexing a range raises IndexError for a row that does not exist.
    doublings = {range(m)[row]: int(times) for row, times in record["doublings"]}
    return Cover(min(as_count(record["k"], "k", 1), m), doublings)


def write_board(board: Board, previous: Ints) -> Record:
    """The board as a change from the labels `previous`: moved rows by new id, and all names."""
    changed = np.flatnonzero(board.labels != previous)
    parts = [changed[part] for part in clusters_of(board.labels[changed]) if len(part)]
    return {
        "moved": [[int(board.labels[rows[0]]), _write_rows(rows)] for rows in parts],
        "names": list(board.names.items()),
        "unused": board.new_id(),
    }


def read_board(record: Record, previous: Ints) -> Board:
    labels = previous.copy()
    for id, text in record["moved"]:
        labels[_read_rows(text, len(labels))] = as_count(id, "a cluster's id", 0)
    names = dict(record["names"])
    if labels.min() < 0 or not np.isin(list(names), labels).all():
        raise ValueError("its clusters do not follow from those of the lines before")
    return Board(labels, names, as_count(record.get("unused", 0), "the first unused id", 0))


def write_labels(labels: Ints) -> str:
    return pack(labels, _LABEL_BYTES)


def read_labels(text: str, m: int) -> Ints:
    labels = unpack(text, _LABEL_BYTES).astype(np.int64)
    if len(labels) != m:
        raise ValueError(f"its question has {len(labels)} rows, and the table {m}")
    return labels


def write_concepts(concepts: Concepts) -> Record:
    """A built-in class is a dataclass of plain options. Of any other, only the name is kept."""
    kind = type(concepts)
    if _BUILT_IN.get(kind.__name__) == kind.__module__ and is_dataclass(concepts):
        options = {name: np.asarray(value).tolist() for name, value in asdict(concepts).items()}
        return {"class": kind.__name__, "options": options}
    return {"class": f"{kind.__module__}.{kind.__qualname__}"}


def read_concepts(record: Record) -> Concepts:
    name = record["class"]
    if name not in _BUILT_IN:
        raise ModelError(f"it uses your own class {name}: pass an instance as resume(concepts=...)")
    concepts: Concepts = getattr(import_module(_BUILT_IN[name]), name)(**record["options"])
    return concepts


def _write_rows(rows: Ints) -> str:
    """Sorted rows as ranges: "0-49 52 60-61"."""
    breaks = np.flatnonzero(np.diff(rows) != 1)
    ends = zip(rows[np.r_[0, breaks + 1]].tolist(), rows[np.r_[breaks, -1]].tolist(), strict=True)
    return " ".join(str(a) if a == b else f"{a}-{b}" for a, b in ends)


def _read_rows(text: str, m: int) -> Ints:
    ranges = [(int(ends[0]), int(ends[-1])) for ends in (p.split("-") for p in text.split())]
    if not ranges or not all(0 <= a <= b < m for a, b in ranges):
        raise ValueError(f"rows are numbered 0 to {m - 1}")
    return frozen([row for a, b in ranges for row in range(a, b + 1)])
