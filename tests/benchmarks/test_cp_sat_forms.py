import pytest

import truedraw as td

pytest.importorskip("ortools")

from benchmarks.sampling import field
from benchmarks.sampling.cp_sat_forms import FORMS


@pytest.mark.parametrize(
    ("family", "scale"), [("sudoku", 0.2), ("job_shop", 0.4), ("stimulus", 0.25)]
)
def test_both_forms_have_as_many_solutions(family, scale):
    assert td.count(FORMS[family](scale)) == td.count(getattr(field, family)(scale)) > 0
