"""The tolerant loop: the clusters on show are the best guess, and each answer edits them."""

from collections.abc import Sequence

import numpy as np

from truedraw.cluster.answers import Answer, Question
from truedraw.cluster.board import Board
from truedraw.cluster.cells import cells_of
from truedraw.cluster.concepts.protocol import Encoding
from truedraw.cluster.evidence import Evidence
from truedraw.cluster.guess.questions import Pair
from truedraw.cluster.guess.shape import shaped
from truedraw.cluster.loop import Loop
from truedraw.cluster.tolerant.comparing import pair_to_compare
from truedraw.cluster.tolerant.edits import Editor
from truedraw.cluster.tolerant.standing import not_overruled
from truedraw.cluster.validity import encode_over
from truedraw.model.core import Bools

_CELLS = 120  # the posterior of a larger table is over about this many cells of rows


class TolerantLoop(Loop):
    """The history keeps the board after each `tell`, so undoing and resuming bring it back."""

    def tell(self, new: Sequence[Answer], drop_conflicts: bool) -> None:
        answers = self.history.answers
        drop = set(self.history.contradicted(new))
        while True:
            kept = [answer for at, answer in enumerate(answers) if at not in drop]
            editor = self._edited(self.board(), kept, new, is_current=not drop)
            in_the_way = {id(answer) for answer in editor.obstacles}
            if in_the_way & {id(answer) for answer in new}:
                raise self.history.refusal(new, [])
            if not in_the_way:
                break
            drop |= {at for at, answer in enumerate(answers) if id(answer) in in_the_way}
        if drop and not drop_conflicts:
            raise self.history.refusal(new, sorted(drop))
        self.history.tell(new, drop, board=editor.board)
        self.forget()

    def question(self) -> Question:
        return self.kept("question", lambda: self.board().question())

    def board(self) -> Board:
        return self.kept("board", self._catch_up)

    def pair(self) -> Pair | None:
        if len(self.X) == 1:
            return None
        return pair_to_compare(self.opinion(), self.board(), self.history)

    def standing(self) -> list[Answer]:
        return not_overruled(self.history.answers, self.board(), self.settings.tolerance)

    def apart(self) -> Bools:
        is_named = np.isin(self.question().ids, list(self.board().names))
        return np.asarray(super().apart() | np.outer(is_named, is_named))

    def encoding(self) -> Encoding:
        tolerance = self.settings.tolerance
        labels = self.board().labels
        answers = self.standing()
        if len(self.X) <= _CELLS:
            return encode_over(self.family, np.arange(len(self.X)), answers, tolerance)
        cells = cells_of(self.guesser.sketch.points, labels, _CELLS)
        family = self.concepts.over(self.X[cells.medoids], None)
        return encode_over(family, cells.of_row, answers, tolerance)

    def _catch_up(self) -> Board:
        """The latest board that still holds, edited by the answers since."""
        stored, start = self.history.latest_board()
        board = self._first_board() if stored is None else stored.extended(self.X)
        answers = self.history.answers
        for end in self.history.tellings(start):
            board = self._edited(board, answers[:start], answers[start:end], False).board
            self.history.keep_board(board, end)
            start = end
        return board

    def _first_board(self) -> Board:
        if (init := self.init) is not None:
            return Board(init)
        if len(self.X) == 1:
            return Board(np.zeros(1, dtype=np.int64))
        board = Board(self.guesser.sketch.first_labels())
        return self._shaped(board, Evidence.of(len(self.X), []))

    def _edited(
        self, board: Board, earlier: list[Answer], new: Sequence[Answer], is_current: bool
    ) -> Editor:
        known = self.history.evidence if is_current else self.history.evidence_of(earlier)
        editor = Editor(self.guesser, self.settings.tolerance, board, earlier, known)
        for answer in new:
            editor.apply(answer)
        editor.board = self._shaped(editor.board, editor.known)
        return editor

    def _shaped(self, board: Board, known: Evidence) -> Board:
        if self.shape is None:
            return board
        labels = shaped(self.shape, board.labels, known)
        return board.moved(np.arange(len(labels)), labels)
