"""The feedback loop with a tolerance, in which an answer may overlook a few misplaced rows.

The question is the best guess itself. It is kept as a *board*, a cluster id for each row and names
for some ids, which each answer edits through `Editor`.
"""

from collections.abc import Sequence

import numpy as np

from truedraw.cluster.answers import Answer, Different, Label, Name, Question, Same, name_key
from truedraw.cluster.board import Board
from truedraw.cluster.cells import cells_of
from truedraw.cluster.concepts.protocol import Encoding
from truedraw.cluster.edits import Editor
from truedraw.cluster.evidence import Evidence
from truedraw.cluster.inference.relabelling import relabelled
from truedraw.cluster.loop import Loop
from truedraw.cluster.standing import not_overruled
from truedraw.cluster.validity import encode_over

_CELLS = 120  # the posterior of a larger table is over about this many groups of near rows


class TolerantLoop(Loop):
    """The history keeps the board after each `tell`, so undoing and resuming bring it back."""

    def tell(self, new: Sequence[Answer], drop_conflicts: bool) -> None:
        answers = self.history.answers
        drop = set(self.history.contradicted(new))
        board = self.board().reserving(self.history.unused)
        # Apply the new answers, drop the earlier ones that stood in their way, and try again.
        while True:
            kept = [answer for at, answer in enumerate(answers) if at not in drop]
            evidence = self.history.evidence_of(kept) if drop else self.history.evidence
            dropped = [answers[at] for at in drop]
            editor = Editor(self.model, _without_names(board, dropped, kept), kept, evidence)
            for answer in new:
                editor.apply(answer)
            in_the_way = {id(answer) for answer in editor.obstacles}
            if in_the_way & {id(answer) for answer in new}:
                raise self.history.refusal(new, positions=[])  # they contradict each other
            if not in_the_way:
                break
            drop |= {at for at, answer in enumerate(answers) if id(answer) in in_the_way}
        if drop and not drop_conflicts:
            raise self.history.refusal(new, sorted(drop))
        self.history.tell(new, drop, board=self._finished(editor, new))
        self.clear_cache()

    def question(self) -> Question:
        return self.cached("question", lambda: self.board().question())

    def board(self) -> Board:
        return self.cached("board", self._catch_up)

    def encoding(self) -> Encoding:
        tolerance = self.settings.tolerance
        answers = not_overruled(self.history.answers, self.board(), tolerance)
        if len(self.X) <= _CELLS:
            one_cell_a_row = np.arange(len(self.X))
            return encode_over(self.family, one_cell_a_row, answers, tolerance)
        cells = cells_of(self.model.geometry.points.astype(float), self.board().labels, _CELLS)
        family = self.concepts.over(self.X[cells.medoids], None)
        return encode_over(family, cells.of_row, answers, tolerance)

    def _catch_up(self) -> Board:
        """The latest board that still holds, edited by the answers since."""
        history = self.history
        stored, start = history.latest_board()
        board = self._first_board() if stored is None else stored.extended(self.X)
        answers = history.answers
        if start == len(answers):
            return board
        editor = Editor(self.model, board, answers[:start], history.evidence_of(answers[:start]))
        for position in range(start, len(answers)):
            editor.board = editor.board.reserving(history.unused_before(position))
            editor.apply(answers[position])
        return self._finished(editor, answers[start:])

    def _first_board(self) -> Board:
        """The board before any answer. The user's `init` is shown as it was given."""
        board = Board(self.model.initial_labels)
        return board if self.init is not None else self.recut(board, Evidence.of(len(self.X), []))

    def _finished(self, editor: Editor, new: Sequence[Answer]) -> Board:
        """The editor's board, relabelled if a new answer was about rows, and then recut."""
        board = editor.board
        if any(isinstance(answer, Label | Same | Different) for answer in new):
            board = relabelled(self.model, board, editor.answers, editor.evidence)
        return self.recut(board, editor.evidence, editor.answers)


def _without_names(board: Board, dropped: Sequence[Answer], kept: Sequence[Answer]) -> Board:
    """The board without the names that dropped labels gave, unless a kept answer gives them too."""
    lost = {name_key(answer.name) for answer in dropped if isinstance(answer, Label)}
    lost -= {name_key(answer.name) for answer in kept if isinstance(answer, Name | Label)}
    for id, name in board.names.items():
        if name_key(name) in lost:
            board = board.unnamed(id)
    return board
