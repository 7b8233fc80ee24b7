"""The one store of answers. Each change reaches the journal before it takes effect."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from numbers import Integral

import numpy as np

from truedraw._errors import ModelError
from truedraw.cluster import records
from truedraw.cluster.answers import Accept, Answer, Different, Label, Same, Unsure
from truedraw.cluster.board import Board
from truedraw.cluster.driver import Cover
from truedraw.cluster.errors import ConflictError
from truedraw.cluster.evidence import Evidence, conflicts, placed_rows
from truedraw.cluster.journal import Journal, Record
from truedraw.model.core import Ints


@dataclass(eq=False)
class _Entry:
    """An answer, with its place among all that were ever told.

    The answers of one `tell` share its `telling`, and the list of the entries that it `dropped`.
    """

    answer: Answer
    serial: int
    telling: int
    cover: Cover | None
    dropped: list["_Entry"] = field(default_factory=list)


class History:
    """The answers that stand about m rows, each with the loop's state when it was given.

    `evidence` is what the firm ones say, and is always consistent. Without a tolerance all answers
    are firm. With one, only those that compare or name single rows are.
    """

    def __init__(self, m: int, tolerant: bool) -> None:
        self.evidence = Evidence.of(m, [])
        self.journal: Journal | None = None
        self._m = m
        self._tolerant = tolerant
        self._entries: list[_Entry] = []
        self._told = 0
        self._boards: dict[int, Board] = {}  # by the serial of the answer that led to each
        self._written: Ints = np.arange(0)  # the labels of the journal's last board

    @property
    def answers(self) -> list[Answer]:
        return [entry.answer for entry in self._entries]

    @property
    def skipped(self) -> list[tuple[int, int]]:
        return [(int(a.i), int(a.j)) for a in self.answers if isinstance(a, Unsure)]

    @property
    def placed(self) -> Ints:
        return placed_rows(self.answers)

    @property
    def accepted(self) -> Accept | None:
        """The `Accept` that stands, unless rows were appended after it."""
        accepts = (answer for answer in self.answers if isinstance(answer, Accept))
        return next((a for a in accepts if sum(map(len, a.rows)) == self._m), None)

    @property
    def last_told(self) -> int:
        return sum(entry.telling == self._entries[-1].telling for entry in self._entries)

    @property
    def cover(self) -> Cover | None:
        """The driver's latest state, so that undoing and resuming lead to the same question."""
        return next((entry.cover for entry in reversed(self._entries) if entry.cover), None)

    def latest_board(self) -> tuple[Board | None, int]:
        """The latest board that still holds, and the number of answers that led to it."""
        for count in range(len(self._entries), 0, -1):
            if board := self._boards.get(self._entries[count - 1].serial):
                return board, count
        return None, 0

    def tellings(self, start: int) -> list[int]:
        """The number of answers at the end of each `tell`, past the first `start` answers."""
        ends = {entry.telling: count for count, entry in enumerate(self._entries, start=1)}
        return [count for count in ends.values() if count > start]

    def keep_board(self, board: Board, count: int) -> None:
        """Remember the board that the first `count` answers lead to."""
        narrow = board.labels.astype(np.min_scalar_type(board.labels.max()))
        self._boards[self._entries[count - 1].serial] = Board(narrow, board.names)

    def is_firm(self, answer: Answer) -> bool:
        return not self._tolerant or isinstance(answer, Label | Same | Different)

    def evidence_of(self, answers: Sequence[Answer]) -> Evidence:
        return Evidence.of(self._m, list(filter(self.is_firm, answers)))

    def contradicted(self, new: Sequence[Answer]) -> list[int]:
        """Positions of the firm answers that cannot stand beside the new ones that are firm."""
        new = list(filter(self.is_firm, new))
        if self.evidence.given(new).is_consistent():
            return []
        answers = self.answers
        firm = [at for at, answer in enumerate(answers) if self.is_firm(answer)]
        earlier = [answers[at] for at in firm]
        if not self.evidence_of(new).is_consistent():
            raise self.refusal(new, [])
        return [firm[at] for at in conflicts(self._m, earlier, new)]

    def refusal(self, new: Sequence[Answer], positions: Sequence[int]) -> ConflictError:
        """For new answers that contradict those at these positions, or else each other."""
        told = ", ".join(map(str, new))
        answers = self.answers
        if not positions:
            return ConflictError(f"{told} contradict each other, so none was recorded")
        listed = "; ".join(f"answer {at}, {answers[at]}" for at in positions)
        return ConflictError(
            f"{told} contradicts {listed}. Nothing was recorded: undo the wrong one, or pass "
            "drop_conflicts=True to drop them all",
            tuple(answers[at] for at in positions),
            tuple(positions),
        )

    def tell(
        self,
        new: Sequence[Answer],
        drop: Collection[int],
        cover: Cover | None = None,
        board: Board | None = None,
    ) -> None:
        """Add answers in place of those at the positions `drop`. None may then be contradicted."""
        if self.journal:
            record: Record = {"tell": [records.write_answer(answer) for answer in new]}
            if drop:
                record["drop"] = sorted(drop)
            if cover:
                record["cover"] = records.write_cover(cover)
            if board:
                record["board"] = records.write_board(board, self._written)
            self.journal.append(record)
        dropped = [self._entries.pop(position) for position in sorted(drop, reverse=True)]
        for place, answer in enumerate(new):
            self._entries.append(_Entry(answer, self._told + place, self._told, cover, dropped))
        self._told += len(new)
        if drop:
            self.evidence = self.evidence_of(self.answers)
        else:
            self.evidence = self.evidence.given(list(filter(self.is_firm, new)))
        if board:
            self.keep_board(board, len(self._entries))
            self._written = board.labels

    def undo(self, index: int, restore: bool = True) -> Answer:
        """Take an answer back. With the last of its `tell`, those that it dropped come back,
        unless a later answer contradicts them."""
        count = len(self._entries)
        if not isinstance(index, Integral) or not -count <= index < count:
            raise ModelError(f"there is no answer {index!r} to undo: {count} answers stand")
        position = int(index) % count
        undone = self._entries[position]
        left = [entry for entry in self._entries if entry is not undone]
        record: Record = {"undo": position}
        if restore and undone.dropped and all(entry.telling != undone.telling for entry in left):
            restored = sorted([*left, *undone.dropped], key=lambda entry: entry.serial)
            if self.evidence_of([entry.answer for entry in restored]).is_consistent():
                left = restored
                record["restore"] = True
        if self.journal:
            self.journal.append(record)
        self._entries = left
        self._boards = {at: board for at, board in self._boards.items() if at < undone.serial}
        self.evidence = self.evidence_of(self.answers)
        return undone.answer

    def restart(self, record: Record) -> None:
        """Note a change of concept class, to which the driver's state does not carry over."""
        if self.journal:
            self.journal.append(record)
        for entry in self._entries:
            entry.cover = None

    def replay(self, record: Record, m: int) -> None:
        """Apply a line of the journal, written when the table had m rows."""
        if "undo" in record:
            self.undo(record["undo"], restore=record.get("restore", False))
        elif "concepts" in record:
            self.restart(record)
        else:
            new = [records.read_answer(answer, m) for answer in record["tell"]]
            drop = {range(len(self._entries))[position] for position in record.get("drop", [])}
            cover = records.read_cover(record["cover"], m) if "cover" in record else None
            board = None
            if "board" in record:
                board = records.read_board(record["board"], self._written, m)
            self.tell(new, drop, cover, board)
            if not self.evidence.is_consistent():
                raise ValueError("it contradicts the answers before it")
