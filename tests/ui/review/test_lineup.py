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
    assert lineup.relation(lineup.cluster(0)).endswith("1 (high north)")
    assert lineup.relation(lineup.cluster(2)).endswith("1 (low north)")
    assert lineup.traits(lineup.cluster(0).rows) == ["low north (34.000 vs 34.030)"]
