"""Turn a person's commands into a clustering run's answers, for the terminal and the widget.

A person calls clusters by their ids, and rows and answers by *numbers* that count from 1. The run
takes a cluster's position in its current question, and a `row` of X. Its *tolerance* is the share
of wrong rows that an answer may overlook: at 0, each question's clusters are drawn afresh. `lineup`
has the clusters on the screen, and an *aside* is an undoable action that leaves no answer.
"""

from collections.abc import Sequence
from dataclasses import replace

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
from truedraw.cluster.answers import Answer, name_key, numbers, resolve
from truedraw.cluster.partition import labels_of
from truedraw.data.items import Items
from truedraw.model.core import Ints
from truedraw.ui.review.advice import Advice
from truedraw.ui.review.asides import Asides
from truedraw.ui.review.lineup import Lineup
from truedraw.ui.review.search import TextSearch
from truedraw.ui.review.wording import describe, describe_all, names_of

_MAX_NAME_LENGTH = 200  # more is a text pasted by mistake


class Contradiction(ModelError):
    """Raised when the `new` answers, which `stated` puts in words, contradict `earlier` ones.

    Those are keyed by their numbers. `Session.insist` drops them, and records the new ones.
    """

    def __init__(self, new: Sequence[Answer], stated: str, earlier: dict[int, Answer]) -> None:
        super().__init__(
            f"Your answer ({stated}) contradicts {counted(len(earlier), 'earlier answer')}"
        )
        self.new = new
        self.stated = stated
        self.earlier = earlier


class Session:
    """Has a method for each command, which returns a sentence on what was recorded."""

    def __init__(self, run: InteractiveClustering, items: Items) -> None:
        self.run = run
        self.items = items
        self.lineup = Lineup(run, items)
        self.find = TextSearch(items)
        self._refused: Sequence[Answer] = ()  # the answers that `insist` would record
        self._skipped: list[int] = []  # rows that the person could not name
        self._confirmed: list[Answer] = []  # they looked wrong, and the person stands by them
        self._asides = Asides(run)

    def row(self, number: int) -> int:
        """The row of X that a person calls by this number."""
        if not 1 <= number <= len(self.items.table):
            raise ModelError(f"there is no row {number}: they are 1 to {len(self.items.table)}")
        if number - 1 not in self.items.rows:
            raise ModelError(f"row {number} could not be read, so it is in no cluster")
        return int(np.searchsorted(self.items.rows, number - 1))

    def ask_row(self) -> int | None:
        return self.run.ask_row(skip=self._skipped)

    def advice(self) -> Advice:
        advice = Advice.of(self.run)
        if advice.suspect is not None and self.answer(advice.suspect) in self._confirmed:
            return replace(advice, suspect=None)
        return advice

    def answer(self, number: int) -> Answer:
        """The answer that a person calls by this number."""
        answers = self.run.answers
        if not 1 <= number <= len(answers):
            raise ModelError(f"there is no answer {number}: you have given {len(answers):,}")
        return answers[number - 1]

    def describe_suspect(self, number: int) -> str:
        return f"Answer {number} looks wrong: {self._describe_with_ids([self.answer(number)])}."

    def rows_to_ask_again(self, number: int) -> tuple[int, ...]:
        """The row or the pair to ask about again. An answer about clusters has none."""
        match self.answer(number):
            case Label(row):
                return (row,)
            case Same(i, j) | Different(i, j):
                return i, j
        return ()

    @property
    def can_undo(self) -> bool:
        return bool(self.run.answers or self._asides.latest())

    @property
    def has_just_skipped(self) -> bool:
        aside = self._asides.latest()
        return aside is not None and aside.is_skip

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
        said = f"Merged {listed(dict.fromkeys(ids))}{self._destination_phrase(rows)}."
        return said + self._kept_apart_sentence(rows)

    def name(self, name: str, *ids: int) -> str:
        name = _checked_name(name)
        positions = self._positions(ids)
        rows = self._rows_of(ids)
        joined = len(positions) > 1 or any(
            name_key(other) == name_key(name) and id not in ids
            for id, other in names_of(self.run).items()
        )
        self._tell([Name(position, name) for position in positions])
        merged = f" Equal names merge{self._destination_phrase(rows)}." if joined else ""
        return (
            f'Named {listed(dict.fromkeys(ids))} "{name}".{merged}{self._kept_apart_sentence(rows)}'
        )

    def label(self, name: str, *rows: int) -> str:
        if not rows:
            raise ModelError("choose a row")
        return self._record_about_rows(
            [Label(row, _checked_name(name)) for row in dict.fromkeys(rows)]
        )

    def _skip(self, row: int) -> str:
        def reverse() -> str:
            self._skipped.remove(row)
            return f"Took back: skipping row {self.items.number(row)}."

        self._skipped.append(row)
        self._asides.add(reverse, is_skip=True)
        return f"Skipped row {self.items.number(row)}."

    def move(self, row: int, id: int | None) -> str:
        """Put the row in cluster `id`. With None, take it out by parting it from a central row."""
        number = self.items.number(row)
        current = self.lineup.cluster_of(row)
        if id == current.id:
            raise ModelError(f"row {number} is in cluster {id} already")
        if id is not None:
            self._tell([Move(row, *self._positions([id]))])
        elif len(current.rows) == 1:
            raise ModelError(f"row {number} is alone in its cluster already")
        else:
            central = next(other for other in current.central(2) if other != row)
            self._tell([Different(row, central)])
        return f"Moved row {number}{self._destination_phrase([row])}."

    def pair(self, i: int, j: int, same: bool | None) -> str:
        """Record whether two rows belong together. None means that the person can't tell."""
        if i == j:
            raise ModelError("give two different rows")
        if same is None:
            return self._record_about_rows([Unsure(i, j)])
        return self._record_about_rows([Same(i, j) if same else Different(i, j)])

    def reply(self, asked: Sequence[int], reply: str | bool | None, again: int | None) -> str:
        """Record the reply to a question about the one or two rows `asked`.

        It is a name, or whether they are the same, or None for "can't tell". `again` is the number
        of the answer that it replaces, if any.
        """
        if again:
            return self._correct(again, reply)
        if isinstance(reply, str):
            return self.label(reply, *asked)
        return self._skip(*asked) if len(asked) == 1 else self.pair(asked[0], asked[1], reply)

    def accept(self) -> str:
        count = len(self.run.ask().ids)
        self._tell([Accept()])
        return f"Accepted {counted(count, 'cluster')}."

    def undo(self) -> str:
        """Take back the last command, which may have been several answers, or none."""
        if not self.can_undo:
            raise ModelError("there is nothing to undo")
        self._refused = ()
        if aside := self._asides.latest():
            return self._asides.undo(aside)
        return self._undo([-1] * self.run.last_told)  # the last answer, so many times

    def take_back(self, number: int) -> str:
        """Take back that one answer, and no later one. `undo` brings it back."""
        answer = self.answer(number)
        count_without_it = len(self.run.answers) - 1

        def reverse() -> str:
            self._tell([answer], drop_conflicts=brought_back)
            return f"Brought back: {describe(answer, self.items)}."

        self._refused = ()
        said = self._undo([number - 1])
        # Answers that this one had displaced may have returned. `reverse` then drops them again.
        brought_back = len(self.run.answers) > count_without_it
        self._asides.add(reverse)
        return said

    def confirm(self, number: int) -> str:
        """Note that the answer is right, so that it is not pointed out again."""
        answer = self.answer(number)

        def reverse() -> str:
            self._confirmed.remove(answer)
            return f"Answer {number} is in doubt again."

        self._confirmed.append(answer)
        self._asides.add(reverse)
        return f"Kept: {describe(answer, self.items)}."

    def _correct(self, number: int, reply: str | bool | None) -> str:
        """Replace an answer by the reply, or confirm it if they agree, or take it back for None."""
        old = self.answer(number)
        rows = self.rows_to_ask_again(number)
        if reply is None:
            return self.take_back(number)
        new: Answer
        if isinstance(reply, str):
            new = Label(rows[0], _checked_name(reply))
            is_unchanged = isinstance(old, Label) and name_key(old.name) == name_key(reply)
        else:
            new = (Same if reply else Different)(*rows)
            is_unchanged = new == old
        if is_unchanged:
            return self.confirm(number)
        try:
            self._tell([new])
        except Contradiction as error:
            if list(error.earlier) != [number]:
                raise
            self._tell([new], drop_conflicts=True)
        return f"Corrected: {describe(new, self.items)}."

    def insist(self) -> str:
        """Record the answer that was just refused, and drop those that it contradicts."""
        if not self._refused:
            raise ModelError("no answer is waiting")
        answers = self._refused
        before = len(self.run.answers)
        self._tell(answers, drop_conflicts=True)
        dropped = counted(before + len(answers) - len(self.run.answers), "earlier answer")
        told = self.run.answers[-len(answers) :]
        joined = [rows for one in told if isinstance(one, Merge | Name) for rows in one.rows]
        apart = self._kept_apart_sentence(np.unique(np.concatenate(joined))) if joined else ""
        return f"Recorded it, and dropped {dropped}. Undo reverses both.{apart}"

    def _undo(self, positions: list[int]) -> str:
        before = len(self.run.answers)
        undone = [self.run.undo(position) for position in positions]
        said = f"Took back: {describe_all(undone[::-1], self.items)}."
        if restored := len(self.run.answers) - before + len(undone):
            return f"{said} Brought back {counted(restored, 'answer')}."
        return said

    def _record_about_rows(self, answers: Sequence[Label | Same | Different | Unsure]) -> str:
        """Record answers about rows, and say how many other rows changed cluster as a result."""
        before = self._output_labels() if self.run.tolerance else None
        self._tell(answers)
        rows = [row for answer in answers for row in numbers(answer)]
        said = f"Noted: {describe_all(answers, self.items)}."
        if before is not None and (
            others := np.delete(self._output_labels() != before, rows).sum()
        ):
            return f"{said} {counted(int(others), 'other row')} followed."
        return said

    def _output_labels(self) -> npt.NDArray[np.object_]:
        """What the output would hold for each row: its cluster's name, or else its id."""
        ids, inverse = np.unique(self.run.labels_, return_inverse=True)
        names = names_of(self.run)
        return np.array([names.get(id, id) for id in ids.tolist()], object)[inverse]

    def _describe_with_ids(self, answers: Sequence[Answer]) -> str:
        """The answers as a phrase, with the ids that their clusters have on the screen."""
        said = describe_all(answers, self.items)
        sets = [r for one in answers if isinstance(one, Split | Merge | Name) for r in one.rows]
        if not sets:
            return said
        question = self.run.ask()
        labels = np.array(question.ids)[labels_of(question.clusters)]
        ids = dict.fromkeys(_commonest(labels[rows]) for rows in sets)
        return f"{said}, in cluster{'s' if len(ids) > 1 else ''} {listed(ids)}"

    def _destination_phrase(self, rows: Ints | list[int]) -> str:
        """A phrase on where most of the rows went.

        It is empty with no tolerance, where the next question's clusters are drawn afresh.
        """
        if not self.run.tolerance:
            return ""
        return f" into {self.lineup.cluster(_commonest(self.run.labels_[rows])).title}"

    def _kept_apart_sentence(self, rows: Ints) -> str:
        """A sentence on the rows that did not join the rest, or "" if all did.

        Answers about single rows win over one about their cluster.
        """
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
        """The position in the current question of each distinct id."""
        if not ids:
            raise ModelError("choose a cluster")
        return [self.run.ask().ids.index(self.lineup.cluster(id).id) for id in dict.fromkeys(ids)]

    def _tell(self, answers: Sequence[Answer], drop_conflicts: bool = False) -> None:
        """Give the answers to the run. A conflict with earlier ones raises `Contradiction`."""
        self._refused = ()
        if self.run.done:
            raise ModelError("the clustering is accepted: undo that to go on")
        try:
            self.run.tell(answers, drop_conflicts=drop_conflicts)
        except ConflictError as error:
            if not error.conflicts:
                raise ModelError("those answers contradict each other, so none counts") from None
            self._refused = answers
            is_about_rows = all(isinstance(one, Label | Same | Different) for one in answers)
            question = None if is_about_rows else self.run.ask()
            new = [resolve(answer, question, len(self.items)) for answer in answers]
            earlier = {
                at + 1: one for at, one in zip(error.positions, error.conflicts, strict=True)
            }
            raise Contradiction(new, self._describe_with_ids(new), earlier) from None


def _commonest(labels: Ints) -> int:
    ids, counts = np.unique(labels, return_counts=True)
    return int(ids[counts.argmax()])


def _checked_name(name: str) -> str:
    name = " ".join(name.split())
    if not name:
        raise ModelError("the name is empty")
    if len(name) > _MAX_NAME_LENGTH:
        raise ModelError(f"a name has at most {_MAX_NAME_LENGTH} characters: {excerpt(name, 30)}")
    return name
