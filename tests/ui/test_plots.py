import numpy as np
import pandas as pd
import pytest

from truedraw import ModelError
from truedraw.cluster import Different, InteractiveClustering, Name, Same, SimulatedUser, Subsets
from truedraw.ui import plot_clustering, plot_comembership, plot_progress

figure = pytest.importorskip("matplotlib.figure")

X = np.random.default_rng(0).normal(size=(12, 2)) + 9 * np.repeat([0, 1], 6)[:, None]


@pytest.fixture
def ax():
    ax = figure.Figure().subplots()
    yield ax
    ax.figure.draw_without_rendering()


@pytest.fixture
def run():
    run = InteractiveClustering(X, max_clusters=2, tolerance=0)
    run.tell([Same(0, 1), Different(0, 11)])
    return run


def test_each_row_is_drawn_with_its_cluster(run, ax):
    plot_clustering(run, pd.DataFrame(X, columns=[r"$\frac$", "y"]), ax=ax)
    drawn = [dots.get_offsets().tolist() for dots in ax.collections]
    assert sorted(drawn) == [X[:6].tolist(), X[6:].tolist()]
    assert ax.get_xlabel() == r"$\frac$"  # as mathematics, it would fail to draw
    assert ax.get_title() == "2 clusters after 2 answers"
    with pytest.raises(ModelError, match="the data has 5"):
        plot_clustering(run, X[:5], ax=ax)


def test_comembership_honours_the_answers(run, ax):
    shares = plot_comembership(run, 300, ax=ax).images[0].get_array()
    assert shares[:6, :6].mean() > 2 * shares[:6, 6:].mean()
    run.fit(SimulatedUser(np.repeat([0, 1], 6)))
    shares = plot_comembership(run, 1, ax=ax).images[1].get_array()
    assert np.array_equal(shares.filled(-1), np.kron(np.eye(2), np.ones((6, 6))))


def test_comembership_is_certain_for_the_answered_pairs_alone(ax):
    run = InteractiveClustering(X, Subsets(), max_clusters=2, tolerance=0)
    run.tell([Same(0, 1), Different(0, 11)])
    shares = plot_comembership(run, 300, ax=ax).images[0].get_array()
    # The plot orders rows by how they go together, so the pairs are found by their shares.
    [tied] = np.argwhere(np.triu(shares == 1, 1)).tolist()
    never = np.argwhere(np.triu(shares == 0))
    assert never[:, 0].tolist() == tied
    assert max(tied) < 6 <= never[0, 1] == never[1, 1]


def test_accepted_clusters_that_no_draw_holds_are_still_apart(ax):
    kinds = np.repeat([0, 1, 2], 4)
    run = InteractiveClustering(X, init=kinds, tolerance=0).fit(SimulatedUser(kinds))
    shares = plot_comembership(run, 1, ax=ax).images[0].get_array()
    assert np.array_equal(shares.filled(-1), np.kron(np.eye(3), np.ones((4, 4))))


def test_names_stand_in_the_legend_as_text(ax):
    run = InteractiveClustering(X, init=np.repeat([0, 1], 6), tolerance=0.25)
    run.ask()
    run.tell(Name(1, r"$\frac$"))
    legend = plot_clustering(run, X, ax=ax).get_legend()
    assert [text.get_text() for text in legend.get_texts()] == ["0 (6)", r"1 $\frac$ (6)"]


def test_progress(ax):
    history = {3: [1, 1, 0, 0], 0: [0, 0, 0, 0]}
    assert plot_progress(history, ax=ax).lines[0].get_xydata().tolist() == [[0, 0], [3, 1]]
    assert plot_progress(history, list("abab"), ax=ax).lines[1].get_ydata()[1] == -0.5
    with pytest.raises(ModelError, match="needs 3 labels"):
        plot_progress(history, [0, 1, 2], ax=ax)
