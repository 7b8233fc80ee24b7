"""What a person is shown, and what they can say about it.

An answer names clusters by their positions in a question. `resolve` attaches the rows that it is
about, and all later code reads those. m is the number of rows in the table.
"""

import unicodedata
from dataclasses import dataclass, field, fields, replace
from numbers import Integral

import numpy as np

from truedraw._errors import ModelError
from truedraw.model.core import Ints

ClusterName = str | int  # what a person calls a cluster


@dataclass(frozen=True, eq=False)
class Question:
    """A partition of the rows. A cluster keeps its entry in `ids` while it is mostly the same."""

    clusters: tuple[Ints, ...]
    ids: tuple[int, ...]


@dataclass(frozen=True)
class _Answer:
    #: The rows of each cluster or point that the answer names; filled in when it is told.
    rows: tuple[Ints, ...] = field(default=(), compare=False, repr=False, kw_only=True)


@dataclass(frozen=True)
class Split(_Answer):
    """The cluster at this position in the question mixes two or more of mine."""

    cluster: int


@dataclass(frozen=True)
class Merge(_Answer):
    """The clusters at these positions in the question lie within one of mine."""

    first: int
    second: int


@dataclass(frozen=True)
class Name(_Answer):
    """The cluster at this position in the question lies within the one that I call `name`."""

    cluster: int
    name: ClusterName


@dataclass(frozen=True)
class Accept(_Answer):
    """The question is my clustering."""


@dataclass(frozen=True)
class Label(_Answer):
    """This row belongs to the cluster that I call `name`."""

    row: int
    name: ClusterName


@dataclass(frozen=True)
class Move(_Answer):
    """This row belongs with the cluster at this position in the question."""

    row: int
    cluster: int


@dataclass(frozen=True)
class _Pair(_Answer):
    i: int
    j: int


@dataclass(frozen=True)
class Same(_Pair):
    """Rows i and j belong to one cluster."""


@dataclass(frozen=True)
class Different(_Pair):
    """Rows i and j belong to different clusters."""


@dataclass(frozen=True)
class Unsure(_Pair):
    """I can't tell about rows i and j. This constrains nothing; the pair is not asked again."""


Answer = Split | Merge | Name | Accept | Label | Move | Same | Different | Unsure


def numbers(answer: Answer) -> tuple[int, ...]:
    """The positions or row numbers that the answer was made with."""
    return tuple(getattr(answer, f.name) for f in fields(answer) if f.name not in ("rows", "name"))


def name_key(name: ClusterName) -> str:
    """Names are equal when their keys are: letter case and spacing do not count."""
    return " ".join(unicodedata.normalize("NFKC", str(name)).casefold().split())


def resolve(answer: Answer, question: Question | None, m: int) -> Answer:
    """Check the answer and attach its rows, so that it outlives the question.

    An answer that has rows already, from this run or another, goes on meaning those rows.
    """
    if not isinstance(answer, Answer):
        raise ModelError(
            f"{answer!r} is not an answer: give Split(a), Merge(a, b), Name(a, name), Accept(), "
            "Label(i, name), Move(i, a), Same(i, j), Different(i, j) or Unsure(i, j)"
        )
    if isinstance(answer, Name | Label):
        answer = replace(answer, name=_checked_name(answer.name))
    if isinstance(answer, Label | _Pair):
        _check_range(answer, numbers(answer), m, "row")
        return replace(answer, rows=tuple(frozen([i]) for i in numbers(answer)))
    if answer.rows:
        if not rows_fit(answer, m):
            raise ModelError(f"{answer} was given about other rows than this run's {m}")
        return replace(answer, rows=tuple(frozen(np.sort(rows)) for rows in answer.rows))
    if question is None:
        raise ModelError(f"{answer} answers a question, and none is open: call ask() first")
    if isinstance(answer, Accept):
        return replace(answer, rows=question.clusters)
    if isinstance(answer, Move):
        return _resolve_move(answer, question, m)
    _check_range(answer, numbers(answer), len(question.clusters), "cluster")
    rows = tuple(question.clusters[position] for position in numbers(answer))
    if isinstance(answer, Split) and len(rows[0]) == 1:
        raise ModelError(f"cluster {answer.cluster} has one row, so it cannot be split")
    return replace(answer, rows=rows)


def rows_fit(answer: Answer, m: int) -> bool:
    """Whether the answer's rows are what `resolve` could have attached, in a table of m rows."""
    parts = [np.asarray(rows) for rows in answer.rows]
    if not parts or any(p.ndim != 1 or not len(p) or p.dtype.kind not in "iu" for p in parts):
        return False
    listed = np.concatenate(parts)
    if listed.min() < 0 or listed.max() >= m or len(np.unique(listed)) < len(listed):
        return False
    if isinstance(answer, Accept):
        return len(listed) == m
    if len(parts) != len(numbers(answer)):
        return False
    if isinstance(answer, Label | _Pair):
        return tuple(listed.tolist()) == numbers(answer)
    if isinstance(answer, Move):
        return bool(parts[0].tolist() == [answer.row])
    return not isinstance(answer, Split) or len(listed) > 1


def frozen(rows: Ints | list[int]) -> Ints:
    """A read-only copy, safe to share between questions, answers and the caller."""
    copy = np.array(rows, dtype=np.int64)
    copy.flags.writeable = False
    return copy


def _resolve_move(move: Move, question: Question, m: int) -> Move:
    _check_range(move, (move.row,), m, "row")
    _check_range(move, (move.cluster,), len(question.clusters), "cluster")
    target = question.clusters[move.cluster]
    others = target[target != move.row]
    if not len(others):
        raise ModelError(f"row {move.row} is all of cluster {move.cluster} already")
    return replace(move, rows=(frozen([move.row]), frozen(others)))


def _checked_name(name: object) -> ClusterName:
    if isinstance(name, Integral):
        return int(name)
    if not isinstance(name, str) or not name.strip():
        raise ModelError(f"a name must be some text or a whole number, not {name!r}")
    return str(name).strip()


def _check_range(answer: Answer, given: tuple[int, ...], size: int, noun: str) -> None:
    for value in given:
        if isinstance(value, bool) or not isinstance(value, Integral) or not 0 <= value < size:
            raise ModelError(
                f"{answer}: there is no {noun} {value!r}; {noun}s are numbered 0 to {size - 1}"
            )
    if len(set(given)) < len(given):
        raise ModelError(f"{answer} names one {noun} twice: give two different {noun}s")
