"""The commands and the widget, on data that has changed since the answers were given."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from shop import customers

from truedraw import ModelError
from truedraw.cluster import InteractiveClustering, Label
from truedraw.data.embeddings.files import TEXT_MODEL
from truedraw.data.embeddings.texts import text_embedder
from truedraw.ui import load_items
from truedraw.ui.cli import main

SHOP = customers(90)
TOPICS = Path(__file__).parents[1] / "data/embeddings/topics.csv"


@pytest.fixture(autouse=True)
def _table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TRUEDRAW_CACHE", str(tmp_path / "cache"))
    SHOP.to_csv("t.csv", index=False)


def run(command, *lines, status=0):
    typed = "".join(f"{line}\n" for line in lines)
    result = CliRunner().invoke(main, command, typed, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.stdout, " ".join(result.stderr.split())


def clusters(text, key):
    return pd.read_csv(io.StringIO(text), dtype=str).set_index(key).cluster.to_dict()


def test_cluster_and_apply_follow_a_sorted_table_with_a_renamed_column():
    before = clusters(run("cluster t.csv", "label 8 bees", "s 0")[0], "customer_id")
    table = SHOP.sort_values("age").rename(columns={"age": "years\x1b[2J"})
    table.to_csv("t.csv", index=False)
    journal = Path("t.csv.answers.jsonl").read_bytes()
    for command in ("apply t.csv t.csv", "cluster t.csv"):
        assert Path("t.csv.answers.jsonl").read_bytes() == journal
        written, said = run(command)
        assert clusters(written, "customer_id") == before
        assert "another order" in said
        assert r"age to years\x1b[2J" in said
    assert "another order" not in run("cluster t.csv")[1]


def test_each_flag_for_features_takes_effect_and_stays():
    run("cluster t.csv --columns age,score --no-scale", "label 8 bees")
    for flags, said in [
        ("--columns age,score --scale", "compared by age, score."),
        ("--ignore segment,region,age,score", "compared by plan, renews, last_seen, revenue."),
        ("--columns age", "compared by age."),
        ("", "Using 1 column: age"),
    ]:
        shown = run(f"cluster t.csv {flags}")[1]
        assert said in shown
        assert "Resuming after 1 answer" in shown
    SHOP[["age"]].to_csv("new.csv", index=False)
    assert "bees" in run("apply t.csv new.csv")[0]
    assert "no column 'score'" in run("apply t.csv new.csv --columns score", status=2)[1]


def test_apply_takes_a_confirmation_only_from_its_flag_when_piped():
    table = SHOP[["age", "score"]].replace("", "5").astype(float)
    table.to_csv("t.csv", index=False)
    run("cluster t.csv", "label 8 bees")
    (table + 100).to_csv("t.csv", index=False)
    assert "--same-rows" in run("apply t.csv t.csv", "y", status=2)[1]
    assert run("apply t.csv t.csv --same-rows")[0].splitlines()[8].endswith("bees")


def test_an_audit_follows_its_rows_and_takes_other_columns():
    made = customers(60, seed=1)
    made.to_csv("made.csv", index=False)
    run("audit t.csv made.csv -i", "label 95 bees")
    made.loc[4, "age"] = "99"
    made[::-1].to_csv("made.csv", index=False)
    said = run("audit t.csv made.csv -i --columns age,revenue", "u")[1]
    assert "1 row changed: row 56 of made.csv (age)" in said
    assert 'row 146 is "bees"' in said


def test_texts_are_followed_through_a_typing_error_but_not_into_another_text():
    try:
        text_embedder(TEXT_MODEL)
    except ModelError as error:
        pytest.skip(str(error))
    table = pd.read_csv(TOPICS)[["text"]]
    table.to_csv("t.csv", index=False)
    run("cluster t.csv --text text", "label 3 ants", "label 20 bees", "label 30 cats")
    table.loc[2, "text"] += "!!"
    table.loc[19, "text"] = "The violin has four strings."
    table.drop(index=10).to_csv("t.csv", index=False)
    said = run("cluster t.csv --text text")[1]
    assert "1 row changed: row 3 (text). 1 row added: row 19. 2 rows removed" in said
    assert "1 answer set aside" in said
    with pytest.warns(UserWarning, match="set aside"):
        saved = InteractiveClustering.resume(
            "t.csv.answers.jsonl", load_items("t.csv", text="text")
        )
    assert saved.answers == [Label(2, "ants"), Label(28, "cats")]


def test_images_are_known_by_their_content():
    image = pytest.importorskip("PIL.Image")
    pictures = np.random.default_rng(0).integers(256, size=(13, 16, 16, 3), dtype=np.uint8)

    def save(order):
        for at, picture in enumerate(pictures[order]):
            image.fromarray(picture).save(f"photos/{at}.png")

    Path("photos").mkdir()
    save(np.arange(12))
    before = clusters(
        run("cluster photos --model pixels", "label 3 ants", "label 6 bees")[0], "file"
    )
    pictures[2, 0, 0] //= 2
    save([0, 1, 2, 3, 4, 12, 11, 10, 9, 8, 7, 6])
    written, said = run("cluster photos --model pixels")
    assert "1 row changed: 2.png (image). 1 row added: 5.png." in said
    assert "1 answer set aside" in said
    after = clusters(written, "file")
    assert after["2.png"] == "ants"
    assert all(after[f"{17 - at}.png"] == before[f"{at}.png"] for at in range(6, 12))


def test_the_widget_says_what_changed_and_shows_the_runs_own_rows():
    pytest.importorskip("anywidget")
    from truedraw.ui import ClusterWidget

    items = load_items("t.csv", columns=["score"])
    InteractiveClustering(items, tolerance=0.25, journal="j").tell(Label(0, "bees"))
    SHOP[::-1].to_csv("t.csv", index=False)
    again = load_items("t.csv")
    assert len(again) > len(items)
    widget = ClusterWidget(InteractiveClustering(again, tolerance=0.25, journal="j"), again)
    assert "after 1 answer. The rows are in another order" in widget._screen["message"]


def test_a_plot_shows_the_runs_own_rows():
    figures = pytest.importorskip("matplotlib.figure")
    from truedraw.ui import plot_clustering

    items = load_items("t.csv", columns=["score"])
    InteractiveClustering(items, journal="j")
    again = load_items("t.csv")
    run = InteractiveClustering(again, journal="j")
    ax = plot_clustering(run, again, ax=figures.Figure().subplots())
    assert sum(len(dots.get_offsets()) for dots in ax.collections) == len(items) < len(again)
