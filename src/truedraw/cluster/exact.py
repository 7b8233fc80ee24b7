"""The feedback loop at tolerance 0, which takes every answer for exact.

It keeps two clusterings. The *question* is made from posterior draws by `driver.py`, whose state is
a `Cover`. The *guess* is the best clustering so far: the initial one, edited by every answer. A
`Board` holds either, as a cluster id for each row and names for some ids.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

import truedraw as td
from truedraw.cluster.answers import (
    Accept,
    Answer,
    Different,
    Label,
    Name,
    Question,
    Same,
    Split,
    Unsure,
    name_key,
)
from truedraw.cluster.board import Board
from truedraw.cluster.cells import cells_of
from truedraw.cluster.concepts.protocol import Encoding
from truedraw.cluster.driver import Cover, propose
from truedraw.cluster.edits import Editor
from truedraw.cluster.evidence import Evidence, merges
from truedraw.cluster.inference.relabelling import relabelled
from truedraw.cluster.loop import Loop
from truedraw.cluster.partition import carry_ids, labels_of, renumber
from truedraw.cluster.settings import QUESTIONS
from truedraw.cluster.splits import rows_to_split_off
from truedraw.model.core import Ints

_FIRST_K = 3  # without max_clusters, the driver starts here and raises it as answers demand
_PIECES_PER_CLUSTER = 3  # of the guess, when that has to stand in for a question


class ExactLoop(Loop):
    """The loop at tolerance 0. Questions are cut finely on purpose, so the best guess differs.

    Each answer is stored with the driver's state and its question, and with the next guess if the
    last was looked at. Undoing and resuming then lead to the same question, guess and ids.
    """

    _cover: Cover | None = None
    _asked: Ints | None = None  # the labels of the open question

    def tell(self, new: Sequence[Answer], drop_conflicts: bool) -> None:
        drop = self.history.contradicted(new)
        # A split that has lost rows to an edit of the table gives way without being asked to.
        if not drop_conflicts and not all(map(self.history.is_weakened, drop)):
            raise self.history.refusal(new, drop)
        cover = self._cover
        guess = None
        if looked_at := self._cache.get("guess"):
            kept = [answer for at, answer in enumerate(self.history.answers) if at not in drop]
            guess = self._guess([*kept, *new], looked_at.reserving(self.history.unused))
        self.history.tell(new, drop, cover=cover, board=guess, asked=self._asked)
        self.clear_cache()
        self._cover = cover

    def clear_cache(self) -> None:
        super().clear_cache()
        self._cover = None
        self._asked = None

    def question(self) -> Question:
        def draw() -> Question:
            before = self.history.asked
            previous = self.init if before is None else Board(before).extended(self.X).labels
            self._asked = carry_ids(self._propose(), previous, self.history.next_question_id)
            return Board(self._asked).question()

        return self.cached("question", draw)

    def board(self) -> Board:
        return self.cached("guess", self._named_guess)

    def ordered_board(self) -> Board:
        """The guess, renumbered by first row: its own ids depend on which guesses were seen."""
        board = self.board()
        labels = renumber(board.labels)
        names = {int(labels[board.members(id)[0]]): name for id, name in board.names.items()}
        return Board(labels, names)

    def encoding(self) -> Encoding:
        together = merges(self.history.answers)
        apart = self.history.evidence.apart
        marked, coarse = np.arange(0), False  # the full model, with no indicators asked for
        return self.family.encode(together, apart, marked, coarse)

    def _propose(self) -> Ints:
        """The labels of the next question."""
        if accepted := self.history.accepted:
            return labels_of(accepted.rows)
        if len(self.X) == 1:
            return np.zeros(1, dtype=np.int64)
        if not self.history.answers and (init := self.init) is not None:
            return init
        k = self.settings.k
        cover = self.history.cover or Cover(min(k or _FIRST_K, len(self.X)))
        options = self.sampler_options(QUESTIONS)
        try:
            labels, self._cover = propose(self.family, self.history.evidence, cover, k, options)
        except td.LimitError:
            return self._finer_guess()
        return labels

    def _finer_guess(self) -> Ints:
        """The guess cut into smaller pieces, as a question when no draws come in time.

        It honours every answer, so any answer to it is informative.
        """
        labels = self.board().labels
        group = self.history.evidence.group
        # Rows that are known to be together go as one, by the first row of their group.
        first_rows, group_of_row = np.unique(group, return_inverse=True)
        count = _PIECES_PER_CLUSTER * len(np.unique(labels))
        points = self.model.geometry.points[first_rows].astype(float)
        return cells_of(points, labels[first_rows], count).of_row[group_of_row]

    def _named_guess(self) -> Board:
        """The stored guess if it is still current, or else a new one, with the answers' names."""
        answers = self.history.answers
        evidence = self.history.evidence
        board, count = self.history.latest_board()
        if board is None and self.init is not None:
            board = Board(self.init)
        is_current = board is not None and count == len(answers) and board.labels.min() >= 0
        if board is None or not is_current or not evidence.allows(board.labels):
            board = self._guess(answers, board and board.extended(self.X))
        # Reversed, so that a name keeps the spelling in which it was first given.
        titles = {name_key(a.name): a.name for a in answers[::-1] if isinstance(a, Name | Label)}
        names = {int(board.labels[evidence.named[key]]): name for key, name in titles.items()}
        return replace(board, names=names)

    def _guess(self, answers: list[Answer], previous: Board | None) -> Board:
        """The first clustering, edited by all the answers, with the ids of the previous guess."""
        no_evidence = Evidence.of(len(self.X), [])
        editor = Editor(
            self.model, Board(self.model.initial_labels), answers=[], evidence=no_evidence
        )
        for answer in answers:
            if isinstance(answer, Label | Same | Different | Unsure):
                editor.apply(answer)
            else:
                _take_exactly(editor, answer)
        board = editor.board
        if answers:
            board = relabelled(self.model, board, answers, editor.evidence)
        labels = self.recut(board, editor.evidence).labels
        if previous is None:
            return Board(renumber(labels))
        unused = previous.new_id()
        return Board(carry_ids(labels, previous.labels, unused), unused=unused)


def _take_exactly(editor: Editor, answer: Answer) -> None:
    """Apply an answer about a question's clusters to the guess, as true of each of its rows.

    `Editor.apply` would take it to be about the guess's own clusters, which are different.
    """
    board = editor.board
    evidence = editor.evidence.given([answer])
    home = board.majority_id(np.concatenate(answer.rows))
    if isinstance(answer, Accept):
        labels = np.full(len(board.labels), -1)  # rows may have been added since
        for id, rows in enumerate(answer.rows):
            labels[rows] = id
        board = Board(labels).extended(editor.model.X)
        for key, row in evidence.named.items():
            if labels[row] >= 0:
                board = board.named(int(labels[row]), key)
    elif isinstance(answer, Split):
        if np.array_equal(answer.rows[0], board.members(home)):
            gone = rows_to_split_off(editor.model, board, home, editor.evidence, editor.answers)
            board = board.moved(gone, board.new_id())
    else:
        rows = evidence.tied_to(answer.rows[0][0])
        namesakes = np.intersect1d(rows, list(editor.evidence.named.values()))
        if len(namesakes):
            home = int(board.labels[namesakes[0]])
        elif isinstance(answer, Name) and home in board.names:
            home = board.new_id()
        # A cluster without a name goes along with most of its rows.
        for id in set(board.labels[rows].tolist()) - set(board.names):
            if np.isin(board.members(id), rows).mean() > 0.5:
                board = board.moved(board.members(id), home)
        board = board.moved(rows, home)
        if isinstance(answer, Name):
            board = board.named(home, answer.name)
    editor.board = board
    editor.evidence = evidence
    editor.answers.append(answer)
