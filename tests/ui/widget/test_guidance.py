"""The widget in Chromium: its advice, finding rows, typing names, and what is legible."""

import io
import re

import numpy as np
import pytest
from browser import Hands, chromium, page  # noqa: F401
from ui.planted import KINDS, SLIP, insects, one_telling_column, with_a_slip

from truedraw._text import percent
from truedraw.cluster import Different, InteractiveClustering, Label, Merge, Name, Same, Split

pytest.importorskip("anywidget")

from truedraw.ui import ClusterWidget, load_items

ITEMS = load_items(insects())
DARK = """:root { --jp-ui-font-color1: rgba(255, 255, 255, 0.87); --jp-layout-color1: #212121; }
body { background: #111; }"""


@pytest.fixture
def show(page):  # noqa: F811
    return lambda run, data=ITEMS, **keywords: Hands(page, ClusterWidget(run, data, **keywords))


@pytest.fixture
def run():
    return InteractiveClustering(ITEMS, init=KINDS)


def asked(hands):
    return hands.numbers(".td-cards .td-full [data-row]", "row")


@pytest.mark.parametrize("tolerance", [0, 0.25])
def test_every_screen_gives_the_estimate_and_the_next_step(show, tolerance):
    run = InteractiveClustering(ITEMS, init=KINDS, tolerance=tolerance)
    hands = show(run)
    review = run.review()
    share = review.misplaced
    figures = f"{percent(share.value)} of rows ({percent(share.low)} to {percent(share.high)})"
    step = {"clusters": "work on clusters", "rows": "name rows", "done": "stop"}[review.next]
    for tab in ("Pairs", "Rows", "Clusters"):
        hands.button(tab)
        advice = hands.read(".td-advice")
        assert f"{figures}. Next: {step} (" in advice
        assert ("a question, not the result" in advice) == (tab == "Clusters" and not tolerance)


def test_the_columns_that_matter_come_first_and_follow_the_answers(show):
    table, kinds = one_telling_column()
    run = InteractiveClustering(table.to_numpy(), init=kinds)
    hands = show(run, table)
    assert hands.read(".td-card thead th:nth-child(3)") == "c9"
    assert hands.read(".td-advice").endswith("Columns that matter most: c9")
    run.tell([Label(row, str(table.c4[row] > 0)) for row in range(80)])
    for _ in range(2):  # the first click is for the old screen
        hands.button("Clusters")
    assert hands.read(".td-card thead th:nth-child(3)") == "c4"
    hands.button("Rows")
    assert hands.read(".td-full tr:nth-child(2) th") == "c4"


def test_a_suspect_answer_is_kept_corrected_or_taken_back(show):
    run = with_a_slip(ITEMS)
    answers = run.answers
    others = answers[: SLIP - 1] + answers[SLIP:]
    hands = show(run)
    assert 'Answer 7 looks wrong: row 7 is "wasps"' in hands.read(".td-suspect")
    hands.button("It is right")
    assert "looks wrong" not in hands.read()
    hands.button("Undo")
    hands.button("Correct it")
    assert asked(hands) == [7]
    hands.button("ants")
    assert run.answers == [*others, Label(6, "ants")]
    hands.button("Undo")
    hands.button("Take it back")
    assert run.answers == others


def test_rows_are_found_and_named(show, run):
    hands = show(run)
    hands.press("/")
    hands.type("nowhere\n")
    assert '0 rows match "nowhere"' in hands.read(".td-status")
    hands.press("Control+a")
    hands.type("ZURICH\n")
    assert hands.read(".td-title") == '3 rows match "ZURICH"'
    hands.click('[data-row="21"]')
    hands.click('[data-row="23"]')
    hands.type("lakes\n")
    assert run.answers == [Label(20, "lakes"), Label(22, "lakes")]
    assert hands.numbers(".td-placed", "row") == [21, 23]
    hands.press("u", "ArrowDown", "ArrowDown", "Space", "n")
    hands.type("one\n")
    assert run.answers == [Label(21, "one")]
    hands.press("u", "/")
    hands.type("<b>a.*\n")
    assert hands.numbers(".td-row", "row") == [24]
    assert hands.page.locator(".td-body b, .td-title b").count() == 0
    hands.press("/")
    hands.type("day\n")
    hands.button("Next")
    hands.button("All listed")
    hands.type("late\n")
    assert run.answers == [Label(row, "late") for row in range(54, 60)]


@pytest.mark.parametrize("key", ["k", "K"])
def test_k_and_enter_skips_a_row_and_a_name_may_begin_with_k(show, run, key):
    hands = show(run)
    hands.button("Rows")
    first = asked(hands)
    hands.press(key, "Enter")
    assert not run.answers
    [second] = asked(hands)
    assert [second] != first
    hands.press(key, *"iwi", "Enter")
    [third] = asked(hands)
    hands.press(key)
    hands.button("Name")
    assert run.answers == [Label(second - 1, f"{key}iwi"), Label(third - 1, key)]


def test_undo_brings_back_a_skipped_row(show, run):
    hands = show(run)
    hands.button("Rows")
    hands.type("ants\n")
    second = asked(hands)
    hands.button("Can't tell")
    assert asked(hands) != second
    hands.button("Undo")
    assert (asked(hands), len(run.answers)) == (second, 1)


@pytest.mark.parametrize("name", ["Adelie", "statement", "news", "mud 2", "a"])
def test_a_word_typed_after_a_click_is_the_name(show, run, name):
    hands = show(run)
    hands.choose(1)
    hands.press(name[0])
    hands.page.wait_for_timeout(800)  # a slow typist
    hands.type(f"{name[1:]}\n")
    assert run.answers == [Name(1, name)]


def test_a_word_is_no_command_without_a_click_either(show, run):
    hands = show(run)
    hands.press("Escape")
    hands.type("Adelie")
    assert not run.answers
    assert "Choose what to name first" in hands.read(".td-status")
    for id, name in enumerate(["statement", "North", "S1"]):
        hands.press(id)
        hands.type(f"{name}\n")
    assert run.answers == [Name(0, "statement"), Name(1, "North"), Name(2, "S1")]
    hands.page.keyboard.type("uu", delay=300)
    hands.wait()
    assert len(run.answers) == 1


def test_after_a_click_a_key_and_enter_is_its_command(show, run):
    hands = show(run)
    hands.choose(1)
    hands.choose(2)
    hands.press("m")
    assert "Enter: Merge" in hands.read(".td-status")
    hands.press("Enter")
    hands.choose(0)
    hands.press("s", "Enter")
    assert run.answers == [Merge(1, 2), Split(0)]


def test_a_dropped_name_is_gone_and_rows_kept_apart_are_mentioned(show, run):
    run.tell([Same(0, 1), Same(20, 21), Different(5, 25)])
    ids = run.ask().ids
    run.tell([Name(ids.index(0), "ants"), Name(ids.index(1), "bees")])
    hands = show(run)
    hands.choose(0)
    hands.choose(1)
    hands.button("Merge")
    hands.button("Drop the earlier")
    assert len({"ants", "bees"} & set(run.names_.values())) == 1
    assert re.search(r"keep \d+ rows? apart, in \d", hands.read(".td-status"))


def test_a_conflict_states_the_new_answer(show, run):
    run.tell(Label(0, "ants"))
    hands = show(run)
    hands.click('[data-row="1"] .td-handle')
    hands.type("dogs\n")
    assert 'Your new answer: row 1 is "dogs"' in hands.read(".td-new")
    assert 'Answer 1: row 1 is "ants"' in hands.read(".td-earlier")
    hands.press("Escape")
    assert not hands.page.locator(".td-new").count()


def test_the_axis_titles_follow_a_change_of_theme(show, run):
    Image = pytest.importorskip("PIL.Image")
    hands = show(run)
    hands.page.add_style_tag(content=DARK)
    titles = hands.page.locator(".td-axis").all()
    assert [title.inner_text() for title in titles] == ["x", "y"]
    for title in titles:
        darkest, lightest = Image.open(io.BytesIO(title.screenshot())).convert("L").getextrema()
        assert darkest < 40
        assert lightest > 120


def test_the_heading_of_an_image_card_keeps_to_its_column(show):
    pytest.importorskip("PIL")
    kinds = np.repeat(np.arange(12), 20)
    X = np.random.default_rng(0).normal(size=(240, 2)) + 9 * kinds[:, None]
    hands = show(InteractiveClustering(X, init=kinds), X, images=np.ones((240, 4, 4)))
    gaps = hands.page.locator(".td-card").evaluate_all(
        """(cards) => cards.map((card) => card.lastChild.getBoundingClientRect().left
                                  - card.querySelector(".td-name").getBoundingClientRect().right)"""
    )
    assert len(gaps) == 12
    assert min(gaps) >= 8
