import numpy as np
import pytest
from ui.planted import one_telling_column

from truedraw.cluster import InteractiveClustering, Label
from truedraw.ui import load_items
from truedraw.ui.review.columns import ColumnOrder, reranked
from truedraw.ui.review.lineup import Lineup


def test_a_column_passes_only_one_that_it_clearly_beats():
    assert reranked([0, 1, 2], np.array([0.31, 0.33, 0.36]), 0.05) == [0, 1, 2]
    assert reranked([0, 1, 2], np.array([0.2, 0.22, 0.58]), 0.05) == [2, 0, 1]


def test_the_order_follows_what_is_learnt_and_then_rests():
    table, _ = one_telling_column()
    items = load_items(table)
    run = InteractiveClustering(items)
    columns = ColumnOrder(run, items)
    columns.order()
    wanted = (table.c4 > 0).map({True: "up", False: "down"})
    run.tell([Label(row, wanted[row]) for row in range(60)])
    settled = columns.order()
    assert settled[0] == 4
    assert columns.sentence().startswith("Columns that matter most: c4")
    for row in range(60, 64):
        run.tell(Label(row, wanted[row]))
        assert columns.order()[:3] == settled[:3]


@pytest.mark.parametrize("given", ["items", "frame", "array"])
def test_the_columns_shown_need_not_be_those_of_the_run(given):
    table, kinds = one_telling_column()
    own = {"items": load_items(table), "frame": table, "array": table.to_numpy() * 3}[given]
    run = InteractiveClustering(own, init=kinds)
    shown = load_items(table[["c1", "c9", "c0"]].assign(other=np.arange(120) % 7 / 2))
    assert ColumnOrder(run, shown).leading() == [1]
    assert ColumnOrder(run, load_items(table.drop(columns="c9"))).leading() == []


def test_a_description_begins_with_a_column_that_matters():
    table, kinds = one_telling_column()
    items = load_items(table.assign(echo=10 * kinds + table.c0))
    lineup = Lineup(InteractiveClustering(table, init=kinds), items)
    rows = lineup.cluster(1).rows
    assert items.traits(rows)[0].startswith("high echo")  # the wider gap, unknown to the run
    assert lineup.traits(rows)[0].startswith("high c9")
