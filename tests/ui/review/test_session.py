import re

import numpy as np
import pytest
from ui.planted import KINDS, SLIP, insects, with_a_slip

from truedraw.cluster import Different, InteractiveClustering, Label, Same
from truedraw.cluster.run import loop_of
from truedraw.ui import load_items
from truedraw.ui.review.chart import colour
from truedraw.ui.review.session import Contradiction, Session

ITEMS = load_items(insects())


@pytest.fixture
def session():
    return Session(InteractiveClustering(ITEMS, init=KINDS), ITEMS)


def test_undo_goes_back_through_skips_and_answers_in_turn(session):
    asked = []
    for reply in [None, "ants", None, None]:
        asked.append(session.ask_row())
        session.reply(asked[-1:], reply, None)
    for row in reversed(asked):
        session.undo()
        assert session.ask_row() == row
    assert not session.can_undo


def test_what_is_done_about_a_suspect_answer_can_be_undone():
    session = Session(run := with_a_slip(ITEMS), ITEMS)
    answers = run.answers
    session.reply([SLIP - 1], "Wasps", SLIP)
    assert (session.advice().suspect, run.answers) == (None, answers)
    session.undo()
    assert session.advice().suspect == SLIP
    session.reply([SLIP - 1], "ants", SLIP)
    assert run.answers == [*answers[: SLIP - 1], *answers[SLIP:], Label(SLIP - 1, "ants")]
    session.undo()
    assert run.answers == answers
    session.take_back(SLIP)
    assert run.answers == [*answers[: SLIP - 1], *answers[SLIP:]]
    session.undo()
    assert set(run.answers) == set(answers)


def test_a_correction_drops_no_other_answer_unasked(session):
    session.pair(0, 1, True)
    session.pair(1, 2, True)
    session.pair(0, 2, True)
    with pytest.raises(Contradiction):
        session.reply((0, 2), False, 3)
    session.undo()
    session.reply((1, 2), False, 2)
    assert session.run.answers == [Same(0, 1), Different(1, 2)]


def test_a_large_id_costs_nothing(session):
    large = 10**11
    loop_of(session.run).history.unused = large
    assert str(large) in session.split(0)
    assert "followed" in session.label("bees", 25)
    assert str(large) in session.move(41, large)
    assert len(np.unique(session.run.labels_)) == 4
    assert re.fullmatch("#[0-9a-f]{6}", colour(large))
