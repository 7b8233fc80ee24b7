"""A table as people save it gives the features of the clean file, or a message about the cause."""

import re
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy.sparse import csr_matrix
from sklearn.datasets import load_iris

from truedraw import ModelError
from truedraw.data.items import load_sets
from truedraw.data.tables import read
from truedraw.ui import load_items

PENGUINS = Path(__file__).parents[4] / "shared/data/tables/penguins.csv"


def european(text):
    return text.replace(",", ";").replace(".", ",")


def by_cell(change):
    return lambda text: re.sub(r"[^,\n]+", lambda cell: change(cell[0]), text)


def padded_header(text):
    header, body = text.split("\n", 1)
    return ",".join(f"  {name} " for name in header.split(",")) + "\n" + body


SAVED = {
    "semicolons and decimal commas": european,
    "byte-order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "title": lambda text: "Field notes, 2009\n" + text,
    "title from a spreadsheet": lambda text: "Field notes,,,,\n,,,,\n" + text,
    "empty rows": lambda text: "\n" + text.replace("\n", "\n\n,,,,\n  \n", 9) + "\n\n",
    "padded header": padded_header,
    "padded cells": by_cell(lambda cell: f" {cell}  "),
    "quotes": by_cell(lambda cell: f'"{cell}"'),
    "quoted decimal commas": by_cell(lambda cell: f'"{cell.replace(".", ",")}"'),
    "tabs": lambda text: text.replace(",", "\t"),
    "bars": lambda text: text.replace(",", "|"),
    "sep line": lambda text: "sep=;\n" + european(text),
    "empty columns": lambda text: re.sub(r"(?m)^(.+)$", r",\1,,", text),
    "no last newline": str.rstrip,
    "all at once": lambda text: (
        "\ufeffField notes;;;;\n;;;;\n" + european(padded_header(text)) + ";;;;\n"
    ).replace("\n", "\r\n"),
}


@pytest.fixture(params=["iris", "penguins"])
def clean(request):
    if request.param == "iris":
        iris = load_iris(as_frame=True)
        return iris.data.assign(label=iris.target_names[iris.target])
    if not PENGUINS.exists():
        pytest.skip("the penguins are not here")
    return pd.read_csv(PENGUINS)


@pytest.fixture
def load(tmp_path):
    def load(content, name="t.csv", **keywords):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return load_items(tmp_path / name, **{"scale": False} | keywords)

    return load


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_saved_another_way(load, clean, save):
    items = load(save(clean.to_csv(index=False, lineterminator="\n")))
    assert np.array_equal(items.X, clean.iloc[:, :4])
    assert list(items.table.columns) == list(clean.columns)
    assert list(items.table["label"].str.strip()) == list(clean["label"])


@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "npy"])
def test_other_formats(tmp_path, clean, suffix):
    path = tmp_path / f"t.{suffix}"
    if suffix == "npy":
        np.save(path, clean.iloc[:, :4].to_numpy())
    elif suffix == "xlsx":
        clean.to_excel(path, startrow=2, startcol=1, index=False)
    else:
        pytest.importorskip("pyarrow")
        clean.to_parquet(path)
    assert np.array_equal(load_items(path).X, load_items(clean).X)


def test_the_fullest_sheet_is_read_and_named(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "t.xlsx"
    for row in (["a"], [1.5], [2.5]):
        book.active.append(row)
    data = book.create_sheet("data")
    for row in (["x", "note"], [0.5, "=1+1"], [4.5, "b"], [7.5, None]):
        data.append(row)
    book.save(path)
    items = load_items(path, scale=False)
    assert items.X.ravel().tolist() == [0.5, 4.5, 7.5]
    assert list(items.table["note"]) == ["=1+1", "b", ""]
    assert "Reading the sheet data" in items.notes[0]
    assert load_items(path, sheet="Sheet").features == ("a",)
    with pytest.raises(ModelError, match="no sheet 'other', only Sheet, data"):
        load_items(path, sheet="other")


def test_what_was_guessed_is_said(load):
    assert "Skipped 1 line above the table: Title" in load("Title\nx,y\n1.5,2\n3,7\n").notes
    bare = load("1.5,2\n3,7\n4,1\n")
    assert len(bare) == 3
    assert "Line 1 is read as data" in bare.notes[0]
    assert load("1.5,2\n3,7\n4,1\n", header=1).features == ("1.5", "2")
    assert load("0,1\n3.5,7\n4,1\n").features == ("0", "1")  # as pandas writes an array


@pytest.mark.parametrize(
    ("content", "cause", "remedy", "first"),
    [
        ("x;y\n1,234;2\n5,678;3\n", "thousands or decimals", {"decimal": ","}, 1.234),
        ("x;y\n1.234;2\n5.678;3\n", "thousands or decimals", {"decimal": ","}, 1234),
        ('x,y\n"1,234",2\n"5,678",3\n', "thousands or decimals", {"decimal": "."}, 1234),
        ("größe,y\n1.5,2\n3,4\n".encode("cp1252"), "not UTF-8", {"encoding": "cp1252"}, 1.5),
        ("x\ty\n1.5\t2\n3\t4\n".encode("utf-16"), "not UTF-8", {"encoding": "utf-16"}, 1.5),
    ],
)
def test_an_ambiguous_file_is_refused_until_a_flag_settles_it(load, content, cause, remedy, first):
    with pytest.raises(ModelError, match=f"{cause}.*--{next(iter(remedy))}"):
        load(content)
    assert load(content, **remedy).X[0, 0] == first


def test_other_cells_settle_the_decimal_mark(load):
    assert load("x;y\n1.234;2,5\n5.678;3\n").X[:, 0].tolist() == [1234, 5678]
    assert load('x,y\n"1,234",2.5\n"5,678",3\n').X[:, 0].tolist() == [1234, 5678]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", "", "is empty"),
        ("t.csv", "x,y\n", "a header and no rows"),
        ("t.csv", "x,y\n1,2\n3,4\n5,6,7\n", "line 4 has 3 cells"),
        ("t.csv", 'x,y\n1,2\n3,"4\n5,6\n', "line 3 has a stray or unclosed quote"),
        ("t.csv", "x\n1,5\n2,25\n", "decimal commas"),
        ("t.csv", "a,b\nx,y\nz,w\n", "no column of numbers"),
        ("t.xls", "x", "save it as CSV"),
        ("t.xlsx", "x,y\n1,2\n", "t.xlsx"),
        ("t.parquet", "x,y\n1,2\n", "[Pp]arquet"),
        ("t.npy", "x,y\n1,2\n", "t.npy"),
        ("t.npy", "", "t.npy"),
    ],
)
def test_a_damaged_file_is_an_error_that_says_why(load, name, content, message):
    with pytest.raises(ModelError, match=message):
        load(content, name)


def test_a_zip_that_is_no_workbook(tmp_path):
    with zipfile.ZipFile(tmp_path / "t.xlsx", "w") as archive:
        archive.writestr("t.csv", "x\n1\n")
    with pytest.raises(ModelError, match=r"t\.xlsx"):
        load_items(tmp_path / "t.xlsx")


def test_a_pickle_is_not_loaded(tmp_path):
    np.save(tmp_path / "t.npy", np.array([{"x": 1}], dtype=object))
    with pytest.raises(ModelError, match="objects"):
        load_items(tmp_path / "t.npy")


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_CELLS"])
def test_limits(load, monkeypatch, limit):
    monkeypatch.setattr(read, limit, 10)
    with pytest.raises(ModelError, match="over the limit of 10"):
        load("x,y\n" + "1,2\n3,4\n" * 10)


SMALL = pd.DataFrame({"a": [1.5, 2.5, 4.0], "b": [3.5, 1.0, 2.0]})


def test_a_sheet_is_named_for_the_workbooks_among_several_sets(tmp_path):
    book, text = tmp_path / "real.xlsx", tmp_path / "generated.csv"
    with pd.ExcelWriter(book) as writer:
        SMALL.to_excel(writer, sheet_name="all", index=False)
        SMALL[:2].to_excel(writer, sheet_name="few", index=False)
    SMALL.to_csv(text, index=False)
    assert list(map(len, load_sets([book, text], sheet="few"))) == [2, 3]
    assert list(map(len, load_sets([text, book], sheet="few"))) == [3, 2]
    with pytest.raises(ModelError, match="only an xlsx workbook has sheets"):
        load_sets([text, text], sheet="few")


def test_columns_may_be_none_or_one_number():
    assert load_items(SMALL.to_numpy(), columns=None, ignore=0).features == ("1",)


@pytest.mark.parametrize(
    ("data", "message"),
    [(csr_matrix(SMALL), "dense array"), ({"a": [1]}, "DataFrame"), ([[1, 2], [3]], "rows do not")],
)
def test_what_is_no_table_is_refused_with_the_cause(data, message):
    with pytest.raises(ModelError, match=message):
        load_items(data)


def test_read_options_are_refused_for_items_that_are_read_already():
    items = load_items(SMALL)
    with pytest.raises(ModelError, match="give decimal= to load_items"):
        items.transform(items, decimal=",")


def test_new_rows_inherit_a_decimal_mark_unless_they_show_the_other(tmp_path):
    old, same, other = (tmp_path / f"{name}.csv" for name in ("old", "same", "other"))
    old.write_text("a;b\n1,234;7\n2,500;3\n3,125;4\n")
    same.write_text("a;b\n1,234;7\n2,500;3\n")
    other.write_text("a;b\n1.234;7\n2.5;3\n")
    items = load_items(old, decimal=",", scale=False)
    for new in (same, other):
        assert items.transform(new).X[:, 0].tolist() == [1.234, 2.5]


def test_new_rows_inherit_an_order_of_dates_unless_they_show_the_other(tmp_path):
    old, same, other = (tmp_path / f"{name}.csv" for name in ("old", "same", "other"))
    old.write_text("d,b\n03/04/2020,1\n05/06/2020,2\n01/02/2021,5\n")
    same.write_text("d,b\n03/04/2020,1\n")
    other.write_text("d,b\n04/03/2020,1\n12/25/2020,2\n")
    items = load_items(old, day_first=True)
    for new in (same, other):
        assert items.transform(new).X[0].tolist() == items.X[0].tolist()
