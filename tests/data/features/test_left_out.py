"""A row that gets no cluster has no say in how any column is read."""

import io

import numpy as np
import pandas as pd
import pytest

from truedraw import ModelError
from truedraw.cluster import audit
from truedraw.ui import load_items

RNG = np.random.default_rng(0)
ROWS = [
    f"{i + 1};{RNG.choice(['free', 'pro', 'team'])};{RNG.normal(70, 9):.2f};"
    f"{RNG.integers(150, 199)} cm;{RNG.choice(['yes', 'no'])};{RNG.integers(13, 29)}/03/2026"
    for i in range(40)
]
HEADER = "id;plan;weight;height;paid;joined"
# The lines above the data, and those below it.
MARGINS = {
    "units": ([";;kg;cm;;"], []),
    "dashes for no unit": (["-;-;(kg);[cm];-;dd/mm/yyyy"], []),
    "a word for every column": (["number;text;kg;cm;yes or no;day"], []),
    "units and types": ([";;kg;cm;;", "int;str;float;int;bool;date"], []),
    "units and totals": ([";;kg;cm;;"], ["Total;;2.800,5;7000 mm;12;03/30/2026"]),
    "totals among the categories": ([], [";Total;2800;;;"]),
    "a footnote": ([], ["Source: our own survey;;;;;"]),
    "ids with no values": (["97;;;;;"], ["98;;;;;", "99;;n/a;;;"]),
}


def written(path, above=(), below=(), rows=ROWS):
    path.write_text("\n".join([HEADER, *above, *rows, *below]))
    return path


@pytest.mark.parametrize(("above", "below"), MARGINS.values(), ids=MARGINS)
def test_the_features_are_those_of_the_table_alone(tmp_path, above, below):
    plain = load_items(written(tmp_path / "plain.csv"))
    items = load_items(written(tmp_path / "t.csv", above, below))
    assert items.features[:3] == ("plan=free", "plan=pro", "plan=team")
    assert items.specs == plain.specs
    assert np.array_equal(items.X, plain.X)
    assert np.array_equal(items.rows, plain.rows + len(above))
    assert "Categories: plan (3)" in items.notes


@pytest.mark.parametrize(("above", "below"), MARGINS.values(), ids=MARGINS)
def test_new_rows_are_read_the_same(tmp_path, above, below):
    plain = load_items(written(tmp_path / "plain.csv"))
    new = plain.transform(written(tmp_path / "new.csv", above, below, ROWS[:3]))
    assert np.array_equal(new.X, plain.X[:3])
    assert not any("unseen" in note for note in new.notes)


def test_units_are_announced_in_a_frame_too():
    frame = pd.read_csv(io.StringIO("\n".join([HEADER, ";;kg;cm;;", *ROWS])), sep=";")
    items = load_items(frame)
    assert len(items) == len(ROWS)
    assert "Row 1 looks like units, and will get no cluster" in items.notes


def test_cells_that_are_no_text_are_no_units():
    frame = pd.DataFrame({"tags": [["a"], ["b", "c"]] * 10, "x": ["kg", *RNG.normal(size=19)]})
    assert load_items(frame, columns=["x"]).rows.tolist() == list(range(1, 20))


def test_a_table_of_totals_alone_is_refused():
    with pytest.raises(ModelError, match="no column"):
        load_items(pd.DataFrame({"name": ["Total"], "x": [3.5]}))


def test_empty_rows_do_not_make_a_column_mostly_blank():
    frame = pd.DataFrame({"id": range(100), "x": [*RNG.normal(size=20), *[np.nan] * 80]})
    assert load_items(frame).specs == load_items(frame[:20]).specs


@pytest.mark.parametrize(
    "first", ["0;pro;unknown;tall;;", "0;gold;unknown;;;", ";;heavy;170 cm;;", ";;?!;;;14/03/2026"]
)
def test_a_first_row_of_data_with_odd_cells_is_kept(tmp_path, first):
    assert len(load_items(written(tmp_path / "t.csv", [first]))) == len(ROWS) + 1


@pytest.mark.parametrize("side", ["real", "generated"])
def test_an_audit_finds_the_same_and_counts_rows_as_the_file_does(tmp_path, side):
    made = [row.replace("team", "gold") for row in ROWS]
    units = {side: ["number;text;kg;cm;yes or no;day"]}

    def findings(units):
        real = load_items(written(tmp_path / "r.csv", units.get("real", ())))
        generated = written(tmp_path / "g.csv", units.get("generated", ()), rows=made)
        found = audit(real, real.transform(generated)).findings
        return found[~found.check.isin(["dropped", "invented", "shares"])]

    plain, found = findings({}), findings(units)
    assert found.text.tolist() == plain.text.tolist()
    gold = [at + (side == "generated") for at, row in enumerate(made) if "gold" in row]
    assert found.query("check == 'categories'").rows.iloc[0].tolist() == gold
