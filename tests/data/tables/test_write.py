"""A table that is written in another format keeps its cells."""

import io
from datetime import datetime
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pytest

from truedraw.data.tables.read import read_table
from truedraw.data.tables.write import table_bytes


@pytest.mark.parametrize(
    ("cells", "written"),
    [
        ([1234567890123456789, 12], ["1234567890123456789", 12]),
        ([Decimal("1234567890123456789"), Decimal("1.50")], ["1234567890123456789", 1.5]),
        ([-np.inf, 1.5], ["-inf", 1.5]),
        ([b"a\x01", b"\xff"], ["a\\x01", "\\xff"]),
    ],
)
def test_what_a_workbook_would_lose_is_written_as_text(cells, written):
    content = table_bytes(pd.DataFrame({"id": cells}), ".xlsx", "")
    assert [row[0] for row in openpyxl.load_workbook(io.BytesIO(content)).active.values] == [
        "id",
        *written,
    ]


def test_a_workbook_becomes_parquet_with_blanks_and_mixed_columns(tmp_path):
    parquet = pytest.importorskip("pyarrow.parquet")
    day = datetime(2026, 1, 2)
    kept = {"amount": [1.5, None, 2], "count": [1, None, 2], "day": [day, None, day]}
    mixed = {"paid": [day, 45000, 45001], "flag": [True, 2, 3]}
    pd.DataFrame(kept | mixed).to_excel(tmp_path / "in.xlsx", index=False)
    content = table_bytes(read_table(tmp_path / "in.xlsx", header=1).cells, ".parquet", "")
    as_text = {name: list(map(str, cells)) for name, cells in mixed.items()}
    assert parquet.read_table(io.BytesIO(content)).to_pydict() == kept | as_text
