"""The one store of answers. Each change reaches the journal before it takes effect.

A `tell` adds one or more answers, and may drop earlier ones. With them it stores the loop's state,
so that undoing and resuming lead to the same clusters: the *board* (the clustering on show, with
its ids and names), and at tolerance 0 the question and the *cover* (the weights with which
`driver.py` chose it).
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from numbers import Integral

import numpy as np

from truedraw._errors import ModelError
from truedraw.cluster import records
from truedraw.cluster.answers import Accept, Answer, Different, Label, Same, Split, Unsure
from truedraw.cluster.board import Board
from truedraw.cluster.driver import Cover
from truedraw.cluster.errors import ConflictError
from truedraw.cluster.evidence import Evidence, conflicts, placed_rows
from truedraw.cluster.journal import Journal, Record
from truedraw.cluster.moving import moved_answer, moved_cover, moved_labels
from truedraw.cluster.partition import clusters_of
from truedraw.model.core import Ints


@dataclass(eq=False)
class _Entry:
    """An answer, with the state in which it was given."""

    answer: Answer  # about the current table's rows
    told: Answer  # as given: like `cover` and `asked`, about the table as it was then
    numbers: Ints  # the lasting numbers of that table's rows
    serial: int  # its position among all the answers that were ever told
    tell_serial: int  # the serial of the first answer of the same `tell`
    cover: Cover | None  # the driver's state
    asked: Ints | None  # the labels of the question that it answered
    dropped: list["_Entry"]  # what its `tell` took back, shared by all the answers of that
    unused: int  # the clusters that it made have ids from this one on

    @property
    def is_weakened(self) -> bool:
        """Whether it is a split that lost rows, which may have been the very ones that differed."""
        return isinstance(self.told, Split) and len(self.answer.rows[0]) < len(self.told.rows[0])


class History:
    """The answers that stand about m rows, each with the loop's state when it was given.

    `evidence` has the answers that are hard constraints, and is always consistent. Without a
    tolerance all are. With one, only those that compare or name single rows are.

    A row keeps its number when the table is edited. An answer whose rows are missing is set aside,
    and stands again when they are back.
    """

    def __init__(self, m: int, tolerant: bool) -> None:
        self.evidence = Evidence.of(m, [])
        self.journal: Journal | None = None
        self.unused = 0  # no board has had this id or a higher, not even one that was taken back
        self._m = m
        self._numbers: Ints = np.arange(m)  # the lasting number of each current row
        self._places: Ints = np.arange(m)  # the current row for each number, or −1
        self._tolerant = tolerant
        self._entries: list[_Entry] = []
        self._aside: list[_Entry] = []
        self._told = 0  # answers ever told, and so the next serial
        # Boards, each with the numbers of its rows, by the serial of the answer that led to it.
        self._boards: dict[int, tuple[Board, Ints]] = {}
        self._written: Ints = np.full(m, -1)  # the labels of the journal's last board

    @property
    def answers(self) -> list[Answer]:
        return [entry.answer for entry in self._entries]

    @property
    def skipped(self) -> list[tuple[int, int]]:
        """The pairs of rows that the person was unsure about."""
        return [(int(a.i), int(a.j)) for a in self.answers if isinstance(a, Unsure)]

    @property
    def placed(self) -> Ints:
        """The rows that an answer has put in a cluster one by one."""
        return placed_rows(self.answers)

    @property
    def accepted(self) -> Accept | None:
        """The `Accept` that stands, unless rows were added after it."""
        accepts = (answer for answer in self.answers if isinstance(answer, Accept))
        return next((a for a in accepts if sum(map(len, a.rows)) == self._m), None)

    @property
    def last_told(self) -> int:
        """How many of the standing answers came in the latest `tell`."""
        return sum(entry.tell_serial == self._entries[-1].tell_serial for entry in self._entries)

    @property
    def set_aside(self) -> int:
        """How many answers do not count for now, after an edit of the table."""
        return len(self._aside)

    @property
    def in_conflict(self) -> int:
        """How many of the answers that are set aside have their rows, but gave way to others."""
        return sum(moved_answer(e.told, self._places[e.numbers]) is not None for e in self._aside)

    @property
    def cover(self) -> Cover | None:
        """The driver's latest state, so that undoing and resuming lead to the same question."""
        for entry in reversed(self._entries):
            if entry.cover:
                return moved_cover(entry.cover, self._places[entry.numbers], self._m)
        return None

    @property
    def asked(self) -> Ints | None:
        """The labels of the latest question that was answered, with −1 for a row added since."""
        for entry in reversed(self._entries):
            if entry.asked is not None:
                return self._moved(entry.asked, entry.numbers)
        return None

    @property
    def next_question_id(self) -> int:
        """The lowest id past those of every question that was answered."""
        return max(
            (int(e.asked.max()) + 1 for e in self._entries if e.asked is not None), default=0
        )

    def moved_from_first_table(self, labels: Ints | None) -> Ints | None:
        """Labels given for the journal's first table, moved to the current rows."""
        return None if labels is None else self._moved(labels, np.arange(len(labels)))

    def latest_board(self) -> tuple[Board | None, int]:
        """The latest board that still holds, and the number of answers that led to it."""
        serials = {entry.serial for entry in (*self._entries, *self._aside)} & set(self._boards)
        for serial in sorted(serials, reverse=True):
            board, numbers = self._boards[serial]
            if (labels := self._moved(board.labels, numbers)) is not None:
                left = set(np.unique(labels).tolist())
                names = {id: name for id, name in board.names.items() if id in left}
                count = sum(entry.serial <= serial for entry in self._entries)
                return Board(labels, names, board.new_id()), count
        return None, 0

    def clusters_shown(self) -> list[Ints]:
        """Sets of rows that were once a cluster."""
        board, _ = self.latest_board()
        answered = [rows for answer in self.answers for rows in answer.rows if len(rows) > 1]
        if board is None:
            return answered
        return answered + [rows for rows in clusters_of(board.labels) if board.labels[rows[0]] >= 0]

    def unused_before(self, position: int) -> int:
        """The first cluster id that was free when the answer at this position was given."""
        return self._entries[position].unused

    def keep_board(self, board: Board, count: int) -> None:
        """Remember the board that the first `count` answers lead to."""
        narrow = replace(board, labels=_narrowed(board.labels))
        self._boards[self._entries[count - 1].serial] = narrow, self._numbers

    def is_weakened(self, position: int) -> bool:
        return self._entries[position].is_weakened

    def is_hard(self, answer: Answer) -> bool:
        """Whether the answer is a hard constraint, true of every row that it names."""
        return not self._tolerant or isinstance(answer, Label | Same | Different)

    def evidence_of(self, answers: Sequence[Answer]) -> Evidence:
        return Evidence.of(self._m, list(filter(self.is_hard, answers)))

    def contradicted(self, new: Sequence[Answer]) -> list[int]:
        """Positions of the earlier answers that contradict the new ones, as hard constraints."""
        new = list(filter(self.is_hard, new))
        if self.evidence.given(new).is_consistent():
            return []
        answers = self.answers
        hard = [at for at, answer in enumerate(answers) if self.is_hard(answer)]
        earlier = [answers[at] for at in hard]
        if not self.evidence_of(new).is_consistent():
            raise self.refusal(new, [])
        return [hard[at] for at in conflicts(self._m, earlier, new)]

    def refusal(self, new: Sequence[Answer], positions: Sequence[int]) -> ConflictError:
        """The error for new answers that contradict those at `positions`, or else each other."""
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
        asked: Ints | None = None,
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
            if asked is not None:
                record["asked"] = records.write_labels(asked)
            self.journal.append(record)
        dropped = [self._entries.pop(position) for position in sorted(drop, reverse=True)]
        asked = None if asked is None else _narrowed(asked)
        for serial, answer in enumerate(new, start=self._told):
            entry = _Entry(
                answer=answer,
                told=answer,
                numbers=self._numbers,
                serial=serial,
                tell_serial=self._told,
                cover=cover,
                asked=asked,
                dropped=dropped,
                unused=self.unused,
            )
            self._entries.append(entry)
        self._told += len(new)
        if drop:
            self.evidence = self.evidence_of(self.answers)
        else:
            self.evidence = self.evidence.given(list(filter(self.is_hard, new)))
        if board:
            self.keep_board(board, len(self._entries))
            self._written = board.labels
            self.unused = max(self.unused, board.new_id())

    def undo(self, index: int, restore: bool = True) -> Answer:
        """Take an answer back, and return it.

        If it was the last one left of its `tell`, the answers that the `tell` dropped come back,
        unless a later answer contradicts them.
        """
        count = len(self._entries)
        if not isinstance(index, Integral) or not -count <= index < count:
            raise ModelError(f"there is no answer {index!r} to undo: {count} answers stand")
        position = int(index) % count
        undone = self._entries[position]
        left = [entry for entry in self._entries if entry is not undone]
        aside = self._aside
        record: Record = {"undo": position}
        if (
            restore
            and undone.dropped
            and all(entry.tell_serial != undone.tell_serial for entry in left)
        ):
            present, missing = self._present_and_missing(undone.dropped)
            restored = sorted([*left, *present], key=_serial)
            if self._are_consistent(restored):
                left, aside = restored, aside + missing
                record["restore"] = True
        if self.journal:
            self.journal.append(record)
        self._entries, self._aside = left, aside
        self._boards = {at: board for at, board in self._boards.items() if at < undone.serial}
        self.evidence = self.evidence_of(self.answers)
        return undone.answer

    def restart(self, record: Record) -> None:
        """Note a change of concept class, to which the driver's state does not carry over."""
        if self.journal:
            self.journal.append(record)
        for entry in (*self._entries, *self._aside):
            entry.cover = None

    def follow(self, numbers: Ints) -> None:
        """Switch to a table whose rows have these lasting numbers, and move the answers to it."""
        if np.array_equal(numbers, self._numbers):
            return
        before, number_count = self._numbers, len(self._places)
        self._m, self._numbers = len(numbers), numbers
        self._places = np.full(max(number_count, numbers.max() + 1), -1)
        self._places[numbers] = np.arange(self._m)
        self._written = moved_labels(self._written, self._places[before], self._m)
        self._forget_boards_without(np.setdiff1d(numbers[numbers < number_count], before))
        present, self._aside = self._present_and_missing([*self._entries, *self._aside])
        self._entries = (
            present if self._are_consistent(present) else self._consistent_subset(present)
        )
        self._aside += [entry for entry in present if entry not in self._entries]
        self.evidence = self.evidence_of(self.answers)

    def replay(self, record: Record) -> None:
        """Apply a line of the journal."""
        m = self._m
        if "undo" in record:
            self.undo(record["undo"], restore=record.get("restore", False))
        elif "concepts" in record:
            self.restart(record)
        else:
            new = [records.read_answer(answer, m) for answer in record["tell"]]
            # Indexing a range raises IndexError for a position that does not exist.
            drop = {range(len(self._entries))[position] for position in record.get("drop", [])}
            cover = records.read_cover(record["cover"], m) if "cover" in record else None
            board = None
            if "board" in record:
                board = records.read_board(record["board"], self._written)
            asked = records.read_labels(record["asked"], m) if "asked" in record else None
            self.tell(new, drop, cover, board, asked)
            if not self.evidence.is_consistent():
                raise ValueError("it contradicts the answers before it")

    def _moved(self, labels: Ints, numbers: Ints) -> Ints | None:
        """Labels of the rows with these numbers, for the current rows. None if all are gone."""
        moved = moved_labels(labels, self._places[numbers], self._m)
        return moved if moved.max() >= 0 else None

    def _present_and_missing(self, entries: list[_Entry]) -> tuple[list[_Entry], list[_Entry]]:
        """The entries that apply to the current rows, updated and in order, and the others."""
        present, missing = [], []
        for entry in sorted(entries, key=_serial):
            if answer := moved_answer(entry.told, self._places[entry.numbers]):
                entry.answer = answer
                present.append(entry)
            else:
                missing.append(entry)
        return present, missing

    def _are_consistent(self, entries: list[_Entry]) -> bool:
        return self.evidence_of([entry.answer for entry in entries]).is_consistent()

    def _consistent_subset(self, entries: list[_Entry]) -> list[_Entry]:
        """A greedy consistent subset. Weakened splits give way first, and then older answers."""
        evidence = self.evidence_of([])
        kept = []
        for entry in sorted(entries, key=lambda entry: (entry.is_weakened, -entry.serial)):
            with_it = evidence.given([entry.answer]) if self.is_hard(entry.answer) else evidence
            if with_it.is_consistent():
                evidence = with_it
                kept.append(entry)
        return sorted(kept, key=_serial)

    def _forget_boards_without(self, returned: Ints) -> None:
        """Forget the boards made since any of these rows left, so that its answers are heeded."""
        if not len(returned):
            return
        # An undo forgets boards, so a row may be known only from the table of an answer.
        tables = {entry.serial: entry.numbers for entry in (*self._entries, *self._aside)}
        tables |= {serial: numbers for serial, (_, numbers) in self._boards.items()}
        was_there = np.zeros(len(returned), dtype=bool)
        for serial in sorted(tables):
            is_there = np.isin(returned, tables[serial])
            if serial in self._boards and (was_there & ~is_there).any():
                self._boards = {at: board for at, board in self._boards.items() if at < serial}
                return
            was_there |= is_there


def _serial(entry: _Entry) -> int:
    return entry.serial


def _narrowed(labels: Ints) -> Ints:
    """The labels in the smallest integer type, since an array is kept for every answer."""
    return labels.astype(np.min_scalar_type(labels.max()))
