import numpy as np
import pandas as pd

from truedraw.cluster import InteractiveClustering
from truedraw.ui import load_items
from truedraw.ui.review.lineup import Lineup


def test_a_neighbour_is_recalled_by_how_it_differs():
    kinds = np.repeat([0, 1, 2], 8)
    north = np.array([34.0, 34.015, 34.045])[kinds] + np.linspace(0, 0.0001, 24)
    items = load_items(pd.DataFrame({"north": north}))
    lineup = Lineup(InteractiveClustering(items, init=kinds, tolerance=0.25), items)
    assert "1 (high north)" in lineup.relation(lineup.cluster(0))
    assert "1 (low north)" in lineup.relation(lineup.cluster(2))
    assert lineup.traits(lineup.cluster(0).rows) == ["low north (34.000 vs 34.030)"]


def test_a_label_that_both_clusters_have_does_not_recall_one():
    kinds = np.repeat([0, 1, 2], 8)
    table = {"x": np.array([0.5, 1.5, 4])[kinds], "label": np.array(["a", "a", "b"])[kinds]}
    items = load_items(pd.DataFrame(table))
    lineup = Lineup(InteractiveClustering(items, init=kinds, tolerance=0.25), items)
    assert "1 (high x)" in lineup.relation(lineup.cluster(0))
    assert "1 (label: a)" in lineup.relation(lineup.cluster(2))
