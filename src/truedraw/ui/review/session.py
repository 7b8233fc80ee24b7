"""A run, addressed as a person sees it: clusters by their ids, and rows by their numbers."""

from collections.abc import Sequence

import numpy as np
import numpy.typing as npt

from truedraw._errors import ModelError
from truedraw._text import counted, excerpt, listed
from truedraw.cluster import (
    Accept,
    ConflictError,
    Different,
    InteractiveClustering,
    Label,
    Merge,
    Move,
    Name,
    Same,
    Split,
    Unsure,
)
from truedraw.cluster.answers import Answer, name_key
from truedraw.data.items import Items
from truedraw.model.core import Ints
from truedraw.ui.review.lineup import Lineup
from truedraw.ui.review.wording import describe, names_of

_LONGEST_NAME = 200  # characters: more is a text pasted by mistake


class Contradiction(ModelError):
    """`earlier` holds the contradicted answers by their numbers, counted from 1.

    `Session.insist` drops them, and records the new answer all the same.
    """

    def __init__(self, earlier: dict[int, Answer]) -> None:
        super().__init__(f"That contradicts {counted(len(earlier), 'earlier answer')}")
        self.earlier = earlier


class Session:
    """Each answering method returns a sentence that says what was recorded."""

    def __init__(self, run: InteractiveClustering, items: Items) -> None:
        self.run = run
        self.items = items
        self.lineup = Lineup(run, items)
        self._refused: Sequence[Answer] = ()
        self._skipped: list[int] = []

    def row(self, number: int) -> int:
        """The row of X that a person calls by this number."""
        if not 1 <= number <= len(self.items.table):
            raise ModelError(f"there is no row {number}: they are 1 to {len(self.items.table)}")
        if number - 1 not in self.items.rows:
            raise ModelError(f"row {number} could not be read, so it is in no cluster")
        return int(np.searchsorted(self.items.rows, number - 1))

    def ask_row(self) -> int | None:
        return self.run.ask_row(skip=self._skipped)

    def names(self) -> list[str]:
        """The names in use, in alphabetical order."""
        return sorted(names_of(self.run).values(), key=str.casefold)

    def split(self, *ids: int) -> str:
        positions = self._positions(ids)
        for id in ids:
            if len(self.lineup.cluster(id).rows) == 1:
                raise ModelError(f"cluster {id} has one row, so it cannot be split")
        before = set(self.run.ask().ids)
        self._tell([Split(position) for position in positions])
        said = f"Split {listed(dict.fromkeys(ids))}"
        if self.run.tolerance and (new := sorted(set(self.run.ask().ids) - before)):
            return f"{said}: the rows that left are now in {listed(new)}."
        return f"{said}."

    def merge(self, *ids: int) -> str:
        first, *others = self._positions(ids)
        if not others:
            raise ModelError("a merge needs two different clusters")
        rows = self._rows_of(ids)
        self._tell([Merge(first, other) for other in others])
        return f"Merged {listed(dict.fromkeys(ids))}{self._into(rows)}.{self._kept_apart(rows)}"

    def name(self, name: str, *ids: int) -> str:
        name = _tidy(name)
        positions = self._positions(ids)
        rows = self._rows_of(ids)
        joined = len(positions) > 1 or any(
            name_key(other) == name_key(name) and id not in ids
            for id, other in names_of(self.run).items()
        )
        self._tell([Name(position, name) for position in positions])
        merged = f" Equal names merge{self._into(rows)}." if joined else ""
        return f'Named {listed(dict.fromkeys(ids))} "{name}".{merged}{self._kept_apart(rows)}'

    def label(self, row: int, name: str) -> str:
        return self._note(Label(row, _tidy(name)), [row])

    def skip(self, row: int) -> str:
        self._skipped.append(row)
        return f"Skipped row {self.items.number(row)}."

    def move(self, row: int, id: int | None) -> str:
        """Put the row in that cluster, or with None take it out of its own."""
        number = self.items.number(row)
        own = self.lineup.holding(row)
        if id == own.id:
            raise ModelError(f"row {number} is in cluster {id} already")
        if id is not None:
            self._tell([Move(row, *self._positions([id]))])
        elif len(own.rows) == 1:
            raise ModelError(f"row {number} is alone in its cluster already")
        else:
            self._tell([Different(row, next(other for other in own.central(2) if other != row))])
        return f"Moved row {number}{self._into([row])}."

    def pair(self, i: int, j: int, same: bool | None) -> str:
        if i == j:
            raise ModelError("give two different rows")
        answer = Unsure(i, j) if same is None else Same(i, j) if same else Different(i, j)
        return self._note(answer, [i, j])

    def accept(self) -> str:
        count = len(self.run.ask().ids)
        self._tell([Accept()])
        return f"Accepted {counted(count, 'cluster')}."

    def undo(self) -> str:
        """Take back the last command, which may have been several answers, or have dropped some."""
        if not self.run.answers:
            raise ModelError("there is nothing to undo")
        self._refused = ()
        before = len(self.run.answers)
        undone = [self.run.undo() for _ in range(self.run.last_told)]
        said = f"Took back: {listed((describe(answer, self.items) for answer in undone), 3)}."
        if restored := len(self.run.answers) - before + len(undone):
            return f"{said} Brought back {counted(restored, 'answer')}."
        return said

    def insist(self) -> str:
        """Record the answer that was just refused, and drop those that it contradicts."""
        if not self._refused:
            raise ModelError("no answer is waiting")
        answers = self._refused
        before = len(self.run.answers)
        self._tell(answers, drop_conflicts=True)
        dropped = before + len(answers) - len(self.run.answers)
        return f"Recorded it, and dropped {counted(dropped, 'earlier answer')}. Undo reverses both."

    def _note(self, answer: Answer, rows: list[int]) -> str:
        """An answer about rows may carry many others along, which the person should know."""
        before = self._written() if self.run.tolerance else None
        self._tell([answer])
        said = f"Noted: {describe(answer, self.items)}."
        if before is not None and (others := np.delete(self._written() != before, rows).sum()):
            return f"{said} {counted(int(others), 'other row')} followed."
        return said

    def _written(self) -> npt.NDArray[np.object_]:
        """What the output would hold for each row: its cluster's name, or else its id."""
        labels = self.run.labels_
        names = names_of(self.run)
        return np.array([names.get(id, id) for id in range(labels.max() + 1)], object)[labels]

    def _into(self, rows: Ints | list[int]) -> str:
        """Where most of the rows went. With no tolerance, the next question is drawn afresh."""
        if not self.run.tolerance:
            return ""
        return f" into {self.lineup.cluster(_commonest(self.run.labels_[rows])).title}"

    def _kept_apart(self, rows: Ints) -> str:
        """Answers about single rows win over one about their cluster."""
        if not self.run.tolerance:
            return ""
        labels = self.run.labels_[rows]
        if not len(apart := labels[labels != _commonest(labels)]):
            return ""
        places = listed(np.unique(apart).tolist())
        return f" Your answers about rows keep {counted(len(apart), 'row')} apart, in {places}."

    def _rows_of(self, ids: Sequence[int]) -> Ints:
        return np.concatenate([self.lineup.cluster(id).rows for id in set(ids)])

    def _positions(self, ids: Sequence[int]) -> list[int]:
        if not ids:
            raise ModelError("choose a cluster")
        return [self.run.ask().ids.index(self.lineup.cluster(id).id) for id in dict.fromkeys(ids)]

    def _tell(self, answers: Sequence[Answer], drop_conflicts: bool = False) -> None:
        self._refused = ()
        if self.run.done:
            raise ModelError("the clustering is accepted: undo that to go on")
        try:
            self.run.tell(answers, drop_conflicts=drop_conflicts)
        except ConflictError as error:
            if not error.conflicts:
                raise ModelError("those answers contradict each other, so none counts") from None
            self._refused = answers
            numbers = [position + 1 for position in error.positions]
            raise Contradiction(dict(zip(numbers, error.conflicts, strict=True))) from None


def _commonest(labels: Ints) -> int:
    return int(np.bincount(labels).argmax())


def _tidy(name: str) -> str:
    name = " ".join(name.split())
    if not name:
        raise ModelError("the name is empty")
    if len(name) > _LONGEST_NAME:
        raise ModelError(f"a name has at most {_LONGEST_NAME} characters: {excerpt(name, 30)}")
    return name
