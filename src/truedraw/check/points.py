"""Read samples from any kind of table as integer points."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from truedraw._errors import ModelError
from truedraw.model import Bools, Ints

_INTEGER_TOLERANCE = 1e-5  # how far from an integer a MIP solver may leave a value
_MAX_MAGNITUDE = 2.0**61  # fits in int64, and is beyond the bounds of any sampled variable


def read_points(values: Any, names: tuple[str, ...]) -> tuple[Ints, Bools]:
    """The samples rounded to integers, with a column for each name.

    Also returns which samples were integers already, to within `_INTEGER_TOLERANCE`.
    """
    import pandas as pd  # here, since it is slow to load

    if hasattr(values, "to_pandas"):
        values = values.to_pandas()
    elif isinstance(values, Iterable) and not isinstance(values, str | np.ndarray | pd.DataFrame):
        values = values if isinstance(values, Mapping) else list(values)
    try:
        frame = pd.DataFrame(values)
    except (TypeError, ValueError) as error:
        raise ModelError(f"values must be a table, one row a sample: {error}") from None
    if not len(frame):
        raise ModelError("there are no samples to check")
    if not isinstance(frame.columns, pd.RangeIndex):
        frame = frame.rename(columns=str)
        if missing := [name for name in names if name not in frame.columns]:
            raise ModelError(
                f"the samples have no column {missing[0]!r} ({len(missing)} missing in all): name "
                "the columns after the variables, or choose the variables with over= (--over)"
            )
        frame = frame[list(names)]
        if frame.columns.has_duplicates:
            twice = frame.columns[frame.columns.duplicated()][0]
            raise ModelError(f"the samples have two columns named {twice!r}")
    if frame.shape[1] != len(names):
        raise ModelError(
            f"the samples have {frame.shape[1]} columns for {len(names)} variables: "
            "give one row a sample, in the order of samples.names"
        )
    points = np.empty(frame.shape, dtype=np.int64, order="F")
    is_integral = np.ones(len(frame), bool)
    for j, (_, column) in enumerate(frame.items()):
        numbers = pd.to_numeric(column, errors="coerce").to_numpy(np.float64, na_value=np.nan)
        if not np.isfinite(numbers).all():
            i = int(np.argmin(np.isfinite(numbers)))
            raise ModelError(
                f"sample {i + 1} (counting from 1) has no number for {names[j]!r}: "
                f"found {str(column.iat[i])[:40]!r}"
            )
        points[:, j] = np.rint(numbers).clip(-_MAX_MAGNITUDE, _MAX_MAGNITUDE)
        is_integral &= np.abs(numbers - points[:, j]) <= _INTEGER_TOLERANCE
    return points, is_integral
