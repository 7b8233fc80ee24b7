"""Every kind of column as features, for the fitted table and for later rows."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import pdist
from shop import customers
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from truedraw import ModelError
from truedraw.cluster import InteractiveClustering
from truedraw.data.items import load_by_recipe
from truedraw.ui import load_items

TABLE = customers()
ITEMS = load_items(TABLE, ignore=["segment"])
DATES = pd.to_datetime(TABLE.last_seen)


def test_the_notes_say_how_each_column_was_read():
    said = "\n".join(ITEMS.notes)
    for line in (
        "Numbers: age, score",
        "Amounts, on a log scale: revenue",
        "Categories: plan (3), region (3)",
        "Flags: renews",
        "to 30 Jun 2026, by the log of how long ago)",
        "Only shown: customer_id (id); segment (as asked)",
    ):
        assert line in said


def test_the_planted_segments_stand_out():
    found = KMeans(3, n_init=5, random_state=0).fit_predict(ITEMS.X)
    assert adjusted_rand_score(TABLE.segment, found) > 0.85


def test_a_column_with_many_categories_has_no_more_say_than_a_number():
    rng = np.random.default_rng(0)
    shops = pd.DataFrame({"shop": rng.choice([f"shop {n}" for n in range(40)], 1000)})
    number = pd.DataFrame({"x": rng.normal(size=1000)})
    for frame in (shops, number):
        assert pdist(load_items(frame).X, "sqeuclidean").mean() == pytest.approx(2, abs=0.1)


@pytest.mark.parametrize(
    "form",
    ["%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%b %d, %Y", "%d-%b-%y", "%Y%m%d", "%Y-%m-%d 00:00"],
)
def test_dates_in_the_usual_spellings_agree(form):
    respelt = TABLE.assign(last_seen=DATES.dt.strftime(form))
    assert np.array_equal(load_items(respelt, ignore=["segment"]).X, ITEMS.X)


def test_new_rows_may_hold_a_spreadsheets_day_numbers_and_a_stray_full_stop():
    serials = (DATES - pd.Timestamp("1899-12-30")).dt.days.astype(str)
    saved = TABLE.assign(last_seen=serials, plan=TABLE.plan + ".")
    assert np.array_equal(ITEMS.transform(saved).X, ITEMS.X)


def test_an_ambiguous_day_and_month_is_never_guessed():
    early = TABLE[DATES.dt.day <= 12]
    unclear = early.assign(last_seen=DATES.dt.strftime("%d/%m/%Y"))
    items = load_items(unclear)
    assert "last_seen" not in items.features
    assert "--day-first or --month-first" in "\n".join(items.notes)
    assert np.array_equal(load_items(unclear, day_first=True).X, load_items(early).X)
    with pytest.raises(ModelError, match="ambiguous"):
        ITEMS.transform(unclear)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.lists(st.integers(0, len(TABLE) - 1), min_size=1, max_size=20))
def test_a_row_has_the_same_features_in_any_company(rows):
    assert np.array_equal(ITEMS.transform(TABLE.iloc[rows]).X, ITEMS.X[rows])


def test_a_subset_loaded_on_its_own_is_put_on_the_scales_of_the_run():
    run = InteractiveClustering(ITEMS.X)
    subset = TABLE[TABLE.segment == "key"]
    for new in (ITEMS.transform(subset), load_items(subset).X):
        assert np.array_equal(run.predict(new), run.labels_[subset.index])


def test_the_recipe_gives_the_same_features_after_rows_are_appended():
    recipe = json.loads(json.dumps(ITEMS.recipe))
    later = customers(50, seed=1).assign(region="West")
    longer = load_by_recipe(pd.concat([TABLE, later]), recipe)
    assert np.array_equal(longer.X, np.vstack([ITEMS.X, ITEMS.transform(later).X]))
    assert "region: unseen categories" in "\n".join(longer.notes)
    with pytest.raises(ModelError, match="damaged"):
        load_by_recipe(TABLE, recipe | {"columns": [3]})


def test_a_trait_gives_dates_as_dates():
    dates = load_items(TABLE, columns=["last_seen"])
    (trait,) = dates.traits(np.flatnonzero(DATES >= "2026-06-25"))
    assert re.fullmatch(r"late last_seen \(2\d Jun 2026 vs \d+ (Apr|May) 2026\)", trait)


def test_a_table_of_categories_alone():
    items = load_items(TABLE[["plan", "region"]])
    assert items.X.sum(axis=1).tolist() == [2] * len(TABLE)


def test_a_spreadsheets_day_numbers_are_dates_if_the_name_says_so():
    saved = TABLE.assign(last_seen=(DATES - pd.Timestamp("1899-12-30")).dt.days.astype(str))
    for name in ("last_seen", "OrderDate", "created_at"):
        named = saved.rename(columns={"last_seen": name})
        assert np.array_equal(load_items(named, ignore=["segment"]).X, ITEMS.X)
    said = "\n".join(load_items(saved.rename(columns={"last_seen": "x"})).notes)
    assert re.search(r"x is read as numbers\. .* to 30 Jun 2026, put \"date\" in its name", said)
    counts = load_items(TABLE[["age"]].rename(columns={"age": "tickets_opened"}))
    assert counts.notes == ("Using 1 column: tickets_opened",)


@pytest.mark.parametrize(
    "cells",
    [
        ["0:30", "12:05", "14:00", "2:15"],
        ["00:30:00", "12:05:00", "14:00:00", "02:15:00"],
        ["12:30 AM", "12:05 PM", "2:00 pm", "2:15 a.m."],
        pd.to_timedelta([30, 725, 840, 135], "min"),
        pd.to_datetime([30, 725, 840, 135], unit="m").time,
    ],
)
def test_durations_and_times_of_day_agree(cells):
    items = load_items(pd.DataFrame({"call": cells}))
    assert items.values[:, 0].tolist() == [1800, 43500, 50400, 8100]
    assert items.traits(np.array([0, 3])) == ["low call (1:22:30 vs 13:02:30)"]


def test_times_in_mixed_forms_are_not_guessed():
    lengths = pd.DataFrame({"length": ["12:30", "1:02:03", "4:10"], "x": [1.5, 2, 7]})
    assert load_items(lengths).features == ("x",)


def test_a_column_that_is_mostly_blank_says_whether_it_is_filled():
    has_left = (TABLE.index % 5 == 0) & (TABLE.segment == "lapsed")
    table = TABLE[["age"]].assign(cancelled=TABLE.last_seen.where(has_left, ""))
    items = load_items(table)
    assert "Mostly blank, so read as filled or not: cancelled" in items.notes
    assert np.array_equal(items.X[:, 1] > 0, has_left)
    assert items.traits(np.flatnonzero(has_left), 1) == ["cancelled: filled (100% vs 0%)"]
    assert np.array_equal(items.transform(table[~has_left]).X, items.X[~has_left])
    assert load_items(table, columns=["age", "cancelled"]).specs[1].kind == "date"


def test_customer_numbers_are_ids_and_amounts_ordered_are_not():
    rng = np.random.default_rng(0)
    table = {"Customer": rng.integers(10**7, 10**8, 200), "Order": rng.integers(1, 300, 200)}
    assert load_items(pd.DataFrame(table)).features == ("Order",)


def test_one_long_tail_among_many_measurements_is_logged_only_if_it_is_money():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(200, 20))).assign(size=rng.lognormal(3, 2, 200))
    priced = table.assign(size=table["size"].map("${:.2f}".format))
    kinds = [load_items(one).specs[-1].kind for one in (table, priced, table.iloc[:, -5:])]
    assert kinds == ["number", "amount", "amount"]
