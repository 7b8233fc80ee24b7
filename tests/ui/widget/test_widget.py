"""The widget in Chromium, at 1100 × 650."""

import numpy as np
import pandas as pd
import pytest
from browser import Hands, chromium, page  # noqa: F401
from shop import customers
from sklearn.datasets import load_digits, load_iris
from sklearn.metrics import adjusted_rand_score

from truedraw import ModelError
from truedraw.cluster import (
    Boxes,
    Different,
    InteractiveClustering,
    Label,
    Merge,
    Name,
    Same,
    SimulatedUser,
    Split,
)

pytest.importorskip("anywidget")

from truedraw.ui import ClusterWidget, load_items


@pytest.fixture
def show(page):  # noqa: F811
    return lambda run, data, **keywords: Hands(page, ClusterWidget(run, data, **keywords))


def blobs(count, size=8, **keywords):
    """A run that starts from `count` clear clusters, cluster c having rows from c × size."""
    kinds = np.repeat(np.arange(count), size)
    X = np.random.default_rng(0).normal(size=(len(kinds), 2)) + 9 * kinds[:, None]
    return InteractiveClustering(X, init=kinds, **{"tolerance": 0.25} | keywords), X


def colours(hands):
    script = "(cards) => Object.fromEntries(cards.map((c) => [c.dataset.cluster, c.style.cssText]))"
    return hands.page.locator(".td-card").evaluate_all(script)


def test_a_moved_image_is_there_and_marked_and_accepted(show):
    pytest.importorskip("PIL")
    digits = load_digits()
    X, y = digits.data[:300], digits.target[:300]
    run = InteractiveClustering(X, tolerance=0.25)
    hands = show(run, X, images=digits.images[:300])
    hands.page.wait_for_function("[...document.images].every((image) => image.complete)")
    assert set(hands.page.evaluate("[...document.images].map((i) => i.naturalWidth)")) == {8}
    order, before, expected = hands.cards(), colours(hands), run.labels_
    digit_of = {id: np.bincount(y[expected == id]).argmax() for id in order}
    home = {digit: id for id, digit in digit_of.items()}
    shown = [number - 1 for number in hands.numbers(".td-row", "row")]
    strays = [row for row in shown if y[row] != digit_of[expected[row]] and y[row] in home][:6]
    assert len(strays) >= 3
    for row in strays:
        hands.click(f'[data-row="{row + 1}"]')
        hands.choose(home[y[row]])
        expected[row] = home[y[row]]
        assert row + 1 in hands.numbers(f'[data-cluster="{expected[row]}"] .td-placed', "row")
    hands.button("Accept")
    assert run.done
    assert np.array_equal(run.labels_, expected)
    assert (hands.cards(), colours(hands)) == (order, before)


@pytest.mark.parametrize("count", [1, 2], ids=["a second click", "a double click"])
def test_clicking_again_on_a_refused_merge_loses_nothing(show, count):
    run, X = blobs(3)
    run.ask()
    run.tell([Name(0, "ants"), Name(1, "bees")])
    answers, labels = run.answers, run.labels_
    hands = show(run, X)
    hands.press(0, 1)
    place = hands.middle('[aria-label="Merge"]')
    hands.click_at(*place)
    assert "contradicts" in hands.read(".td-status")
    hands.click_at(*place, count)
    hands.button("Undo")
    assert run.answers == answers
    assert sorted(hands.cards()) == [0, 1, 2]

    hands.press(0, 1, "m")
    hands.button("Drop the earlier")
    assert len(hands.cards()) == 2
    hands.button("Undo")
    assert run.answers == answers
    assert np.array_equal(run.labels_, labels)
    assert run.names_ == {0: "ants", 1: "bees", 2: None}


@pytest.mark.parametrize("kind", ["table", "texts", "images"])
@pytest.mark.parametrize("width", [1100, 600])
def test_the_middle_of_two_cards_chooses_both(show, page, kind, width):  # noqa: F811
    pytest.importorskip("PIL")
    page.set_viewport_size({"width": width, "height": 650})
    run, X = blobs(3, size=20)
    shown = {"texts": ["a long text " * 20] * 60, "images": np.ones((60, 4, 4))}
    hands = show(run, X, **{name: rows for name, rows in shown.items() if name == kind})
    hands.choose(0)
    hands.choose(2)
    assert hands.chosen() == [0, 2]
    assert not run.answers
    hands.button("Merge")
    assert run.answers == [Merge(0, 2)]


def test_typing_a_number_of_two_digits(show):
    run, X = blobs(18, size=3)
    hands = show(run, X)
    hands.press(1, 6)
    assert hands.chosen() == [16]
    assert 0 < hands.middle('[data-cluster="16"]')[1] < 650
    hands.press("Space", 1, ",", 6)
    assert hands.chosen() == [1, 6, 16]
    hands.press("Escape", 2, 5)
    assert hands.chosen() == []
    assert "There is no cluster 25" in hands.read(".td-status")
    hands.click('[data-row="1"] .td-handle')
    hands.press(1, 6, "Enter")
    assert run.labels_[0] == 16
    assert len(run.answers) == 1


def test_a_double_click_is_one_answer(show):
    run, X = blobs(3)
    hands = show(run, X)
    hands.button("Pairs")
    pair, place = run.ask_pair(), hands.middle('[aria-label="Same"]')
    assert hands.numbers(".td-full [data-row]", "row") == [row + 1 for row in pair]
    hands.click_at(*place, count=1)  # the next pair is there before the second click
    hands.click_at(*place, count=2)
    assert run.answers == [Same(*pair)]
    pair = run.ask_pair()
    hands.press("n")
    assert run.answers[1:] == [Different(*pair)]


def test_every_answer_in_a_conflict_can_be_looked_at(show):
    run, X = blobs(2, size=15, tolerance=0)
    labels = run.ask().clusters
    run.tell([Different(int(i), int(j)) for i, j in zip(*labels, strict=True)])
    hands = show(run, X)
    for id in hands.cards():
        hands.choose(id)
    hands.button("Merge")
    for _ in range(2):
        assert hands.page.locator(".td-earlier").count() == 15
        assert "Answer 15: rows 15 and 30 belong apart" in hands.read(".td-earlier:last-child")
        assert hands.numbers(".td-earlier:last-child .td-row", "row") == [15, 30]
        for elsewhere in (".td-earlier:last-child .td-row", "canvas", ".td-status"):
            hands.click(elsewhere)
        hands.press("p", "a", 0)
    hands.button("Keep the earlier")
    assert not hands.page.locator(".td-earlier").count()
    assert len(run.answers) == 15


@pytest.mark.parametrize(
    "restart",
    [
        "model.send = () => { throw new Error('Cannot send'); }; 0",
        "document.body.lastChild.className = 'jupyter-widgets-disconnected'",
    ],
    ids=["as JupyterLab 4 does", "as ipywidgets marks it"],
)
def test_the_same_cell_resumes_after_a_restart(chromium, show, tmp_path, restart):  # noqa: F811
    def cell():
        return blobs(4, journal=tmp_path / "answers.jsonl")

    run, X = cell()
    old = show(run, X)
    old.press(1, 2, "m", 3, "n", *"bees", "Enter", 0, "s")
    assert len(run.answers) == 3
    assert "Run the cell again" not in old.read()
    old.page.evaluate(restart)
    old.page.keyboard.press("u")
    assert "Run the cell again" in old.read()

    again, X = cell()
    with chromium.new_page() as other:
        new = Hands(other, ClusterWidget(again, X))
        assert "Going on after 3 answers" in new.read(".td-status")
        assert colours(new) == colours(old)
        assert "bees" in new.read('[data-cluster="3"]')
        assert np.array_equal(again.labels_, run.labels_)
        new.press("u")
    assert len(cell()[0].answers) == 2


def test_the_notebook_keeps_its_keys(show):
    hands = show(*blobs(3))
    # JupyterLab's rule, at its earliest moment.
    hands.page.evaluate(
        """window.heard = [];
        document.addEventListener("keydown", (event) => {
          const modifier = ["Shift", "Control"].includes(event.key);
          if (!modifier && !event.target.closest("[data-lm-suppress-shortcuts]")) {
            heard.push(event.key);
            event.preventDefault();
          }
        }, true); 0"""
    )
    hands.press("x", "d", "Shift+Enter", 0, "Control+s", "n", "b", "Control+a", "Shift+Enter")
    assert hands.page.evaluate("heard") == ["Enter", "s", "Enter"]
    assert "0 answers" in hands.read(".td-title")


def test_pages_of_cards_scroll_under_the_buttons(show):
    run, X = blobs(35, size=6)
    hands = show(run, X)
    order = [run.ask().ids[position] for position in run.review().order]
    assert hands.cards() == order[:30]
    assert "Split: it mixes" in hands.read()
    assert hands.page.locator(".td-card:first-child .td-row").count() >= 5
    hands.choose(order[29])
    hands.button("Next")
    assert hands.cards() == order[30:]
    hands.choose(order[34])
    assert hands.page.evaluate("scrollY") == 0
    assert hands.page.locator(".truedraw").bounding_box()["height"] < 500  # JupyterLab leaves 530
    hands.button("Merge")
    assert len(run.ask().ids) == 34


def test_naming_rows_in_turn(show):
    run, X = blobs(3)
    hands = show(run, X)
    hands.button("Rows")
    first = run.ask_row()
    hands.press(*"sum a", "Enter")  # each of these letters is also a shortcut
    skipped = run.ask_row()
    hands.button("Can't tell")
    second = run.ask_row(skip=[skipped])
    hands.button("sum a")
    assert run.answers == [Label(first, "sum a"), Label(second, "sum a")]


def test_the_map_arrows_and_more(page):  # noqa: F811
    run, X = blobs(3, size=30)
    widget = ClusterWidget(run, X)
    hands = Hands(page, widget)
    side = page.locator("canvas").bounding_box()["width"]
    hands.click("canvas", position={"x": side / 2, "y": side / 2})
    assert hands.chosen() == [1]
    rows = hands.numbers('[data-cluster="1"] .td-row', "row")
    hands.click('[data-cluster="1"] .td-more')
    assert set(rows) < set(hands.numbers('[data-cluster="1"] .td-row', "row"))
    assert hands.chosen() == [1]
    first = hands.cards()[0]
    hands.press("Escape", "ArrowDown", "Space", "s")
    assert run.answers == [Split(first)]
    assert hands.cards()[:2] == [first, 3]
    hands.press("u")
    hands.click(f'[data-row="{rows[0]}"] .td-handle')
    hands.button("Take out")
    assert run.labels_[rows[0] - 1] != 1
    assert sorted(widget.history) == [0, 1]


def test_clicking_through_the_exact_loop(show):
    X, y = load_iris(return_X_y=True, as_frame=True)
    X, y = X[::6], y[::6].to_numpy()
    run = InteractiveClustering(X, tolerance=0)
    hands, user = show(run, X), SimulatedUser(y, strategy="largest")
    while not run.done:
        question, before = run.ask(), len(run.answers)
        assert sorted(hands.cards()) == list(question.ids)
        match user(question):
            case Split(cluster):
                hands.press(*str(question.ids[cluster]), "s")
            case Merge(first, second):
                hands.press(*str(question.ids[first]), ",", *str(question.ids[second]), "m")
            case _:
                hands.button("Accept")
        assert len(run.answers) == before + 1
    assert adjusted_rand_score(y, run.labels_) == 1
    assert hands.read(".td-title").startswith("Accepted: 3 clusters")
    assert sorted(hands.cards()) == np.unique(run.labels_).tolist()
    hands.button("Undo")
    assert not run.done


def test_markup_stays_text(show):
    markup = '<img src="http://localhost/x" onerror="alert(1)"><script>alert(2)</script>\x1b[2J'
    frame = pd.DataFrame({"<b>x</b>": [0, 0.1, 0.2, 5, 5.1, 5.2], "<i>n</i>": [markup, "<u>a"] * 3})
    items = load_items(frame, columns=["<b>x</b>"])
    run = InteractiveClustering(items.X, tolerance=0.25)
    run.tell(Label(3, "<u>name</u>"))
    hands = show(run, items)
    hands.click('[data-row="1"] .td-handle')
    assert markup.replace("\x1b", "\\x1b") in hands.read(".td-detail table")
    assert "<b>x</b>" in hands.read(".td-card")
    assert "<u>name</u>" in hands.read(".td-given")
    for key in ("Escape", "p", "r"):
        hands.press(key)
        assert hands.page.locator(".td-body :is(img, script, b, i, u)").count() == 0


def test_a_missing_image_is_named_and_a_broken_one_stops_nothing(show, tmp_path):
    Image = pytest.importorskip("PIL.Image")
    run, X = blobs(2, size=3)
    paths = [tmp_path / f"{row}.png" for row in range(6)]
    for path in paths[:5]:
        Image.new("L", (4, 4)).save(path)
    with pytest.raises(ModelError, match=r"1 of the 6 images cannot be found.*row 6: .*5\.png"):
        ClusterWidget(run, X, images=paths)
    paths[5].write_text("no image")
    hands = show(run, X, images=paths)
    assert f"Cannot show the image of row 6, {paths[5]}" in hands.read(".td-status")
    assert hands.page.locator(".td-card img").count() == 5


def test_a_click_on_an_old_screen_records_nothing():
    run, X = blobs(3)
    widget = ClusterWidget(run, X)
    for _ in range(2):
        widget._handle_custom_msg({"do": "split", "of": [0], "turn": 1}, [])
    assert len(run.answers) == 1
    run.undo()  # from a cell of the notebook
    widget._handle_custom_msg({"do": "accept", "turn": widget._screen["turn"]}, [])
    assert not run.answers
    assert "nothing was recorded" in widget._screen["message"]


def test_data_that_does_not_fit_the_run():
    run, X = blobs(3)
    for data, keywords, message in [
        (X[:10], {}, "the data has 10"),
        (X, {"texts": ["a"]}, "1 texts"),
        (X, {"xy": X[:, :1]}, "two finite numbers"),
    ]:
        with pytest.raises(ModelError, match=message):
            ClusterWidget(run, data, **keywords)


def test_a_card_shows_the_columns_that_fit(show):
    items = load_items(customers(60))
    run = InteractiveClustering(items)
    hands = show(run, items)
    lines = hands.page.locator(".td-lines").first
    shown = lines.locator("thead th").all_inner_texts()[2:]
    assert sorted(shown) == sorted(items.table.columns)
    assert shown[0] == run.feature_importances_.idxmax()
    assert lines.evaluate("(lines) => lines.scrollWidth <= lines.clientWidth")


def sender(widget):
    """A function that sends a command as the page would."""

    def send(command, *arguments):
        message = {"do": command, "of": arguments, "turn": widget.get_state()["_screen"]["turn"]}
        widget._receive(None, message, None)

    return send


def interrupt(*_, **__):
    raise KeyboardInterrupt


def test_after_an_interrupt_no_reply_goes_to_a_pair_that_was_not_shown(monkeypatch):
    run, X = blobs(3)
    send = sender(ClusterWidget(run, X))
    send("mode", "pairs")
    with monkeypatch.context() as patch:
        patch.setattr(InteractiveClustering, "review", interrupt)
        with pytest.raises(KeyboardInterrupt):
            send("reply", True)
    send("reply", True)  # on the screen that still shows the first pair
    assert len(run.answers) == 1
    send("reply", True)
    assert len(run.answers) == 2


def test_after_an_interrupt_no_reply_corrects_an_answer_that_was_not_shown(monkeypatch):
    run, X = blobs(3)
    run.tell(Label(0, "ants"))
    send = sender(widget := ClusterWidget(run, X))
    send("mode", "rows")
    with monkeypatch.context() as patch:
        patch.setattr(InteractiveClustering, "review", interrupt)
        with pytest.raises(KeyboardInterrupt):
            send("check", 1)
    [shown] = widget.get_state()["_screen"]["asked"]
    send("reply", "bees")
    assert run.answers == [Label(0, "ants"), Label(shown["row"], "bees")]


def test_clusters_that_a_cell_has_replaced_are_not_accepted():
    X = np.random.default_rng(0).normal(size=(16, 2))
    run = InteractiveClustering(X, tolerance=0)
    run.tell([Same(0, 1), Different(0, 2)])
    send = sender(ClusterWidget(run, X))
    shown = [rows.tolist() for rows in run.ask().clusters]
    run.continue_with(Boxes())
    assert [rows.tolist() for rows in run.ask().clusters] != shown
    send("accept")
    assert not run.done
    send("accept")
    assert run.done
