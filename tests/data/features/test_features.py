import numpy as np
import pandas as pd
import pytest

from truedraw import ModelError
from truedraw.data.items import load_sets
from truedraw.ui import load_items

RNG = np.random.default_rng(0)
BASE = pd.DataFrame({"x": RNG.normal(size=40), "age": RNG.integers(18, 90, 40)})


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("id", RNG.integers(0, 10**6, 40), "id"),
        ("customerId", RNG.integers(0, 9, 40), "id"),
        ("Unnamed: 0", RNG.integers(0, 99, 40), "id"),
        ("bird", RNG.permutation(40) + 100, "id"),
        ("bird", np.cumsum(RNG.integers(1, 50, 40)), "id"),
        ("postal", [f"0{n}" for n in RNG.integers(1000, 1020, 40)], "id"),
        ("label", RNG.integers(0, 3, 40), "labels"),
        ("cluster", RNG.integers(0, 3, 40), "labels"),
        ("year", [2020] * 40, "constant"),
        ("remark", [""] * 40, "empty"),
        ("remark", [f"call {n} went well" for n in range(40)], "free text"),
        ("order_id", [f"A-{n}" for n in range(40)], "id"),
        ("postcode", RNG.integers(10_000, 99_999, 40), "id"),
        ("country", ["Peru", " PERU"] * 20, "constant"),
        ("class", ["a", "b"] * 20, "labels"),
    ],
)
def test_columns_that_are_only_shown(name, cells, reason):
    items = load_items(BASE.assign(**{name: cells}))
    assert items.features == ("x", "age")
    assert items.notes == ("Using 2 columns: x, age", f"Only shown: {name} ({reason})")


@pytest.mark.parametrize("name", ["humid", "acid", "width", "Paid"])
def test_a_measurement_is_not_taken_for_an_id(name):
    assert name in load_items(BASE.assign(**{name: RNG.permutation(900)[:40]})).features


def test_columns_by_name():
    frame = BASE.assign(id=range(40), kind=["a", " B", "b", "A"] * 10)
    assert load_items(frame, columns=["X, id"]).features == ("x", "id")
    assert load_items(frame, ignore=["age", "kind"]).features == ("x",)
    kinds = load_items(frame, columns=["kind"], scale=False)
    assert kinds.features == ("kind=a", "kind=b")
    assert kinds.X[:4].tolist() == [[1, 0], [0, 1], [0, 1], [1, 0]]
    with pytest.raises(ModelError, match=r"no column 'y'\. It has x, age, id, kind"):
        load_items(frame, columns=["y"])


def test_scaling_follows_the_first_set():
    first, second = load_sets([BASE, BASE[["age", "x"]] + 1])
    assert np.allclose(first.X, (BASE - BASE.mean()) / BASE.std(ddof=0))
    assert np.allclose(second.X - first.X, 1 / BASE.std(ddof=0).to_numpy())


def test_gaps_are_filled_from_similar_rows_and_reported():
    rows = [[f"{k + i / 10}", f"{k + i / 10}", "a"] for k in (0, 100) for i in range(8)]
    rows[1][1], rows[9][1], rows[3][:2] = "n/a", "oops", ["", ""]
    frame = pd.DataFrame([*rows, ["805", "805", "Total"]], columns=["x", "y", "name"])
    items = load_items(frame, scale=False)
    assert len(items.table) == 17
    assert items.rows.tolist() == [row for row in range(16) if row != 3]
    assert items.X[[1, 8], 1] == pytest.approx([0.1, 100.1], abs=1)
    said = "\n".join(items.notes)
    assert "y: 2 missing or unreadable cells, such as 'oops'," in said
    assert "row 2, 10" in said
    assert "1 row with no value in these columns will get no cluster: row 4" in said
    assert "Row 17 looks like totals" in said
