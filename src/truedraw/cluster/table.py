"""Checks on what the user hands in: the table, labels and counts."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np
from scipy.sparse import issparse

from truedraw._errors import ModelError
from truedraw.model.core import Floats, Ints

_MAX_CLUSTERS = 1000
_MAX_ID = 2**62  # the ids of new clusters must not overflow
_MAX_ABS_VALUE = 1e100  # squared distances must not overflow


def as_table(X: Any) -> Floats:
    """A private float copy of an array or DataFrame. A flat array is one column."""
    import pandas as pd

    if issparse(X):
        raise ModelError("X is sparse: pass X.toarray(), or reduce it first with TruncatedSVD")
    try:
        frame = pd.DataFrame(X)
    except (TypeError, ValueError) as error:
        raise ModelError(f"X must be a table of numbers, one row a point: {error}") from None
    if frame.empty:
        raise ModelError(f"X has no {'columns' if len(frame) else 'rows'}: nothing to cluster")
    table = np.empty(frame.shape)
    for place, (name, column) in enumerate(frame.items()):
        try:
            if column.dtype.kind in "cmM":
                raise TypeError(f"its type is {column.dtype}")
            table[:, place] = column.to_numpy(dtype=float, na_value=np.nan)
        except (TypeError, ValueError) as error:
            raise ModelError(
                f"column {name!r} of X is not numeric ({error}): drop it, or encode it as numbers"
            ) from None
    if not (usable := (table >= -_MAX_ABS_VALUE) & (table <= _MAX_ABS_VALUE)).all():
        row, place = np.argwhere(~usable)[0]
        where = f"in row {row}, column {frame.columns.tolist()[place]!r}"
        if np.isfinite(table[row, place]):
            raise ModelError(f"X has a value beyond ±{_MAX_ABS_VALUE} {where}: rescale the column")
        raise ModelError(f"X has a NaN or infinite value {where}: drop or fill in such values")
    table += 0.0  # −0.0 becomes 0.0, so that equal tables have equal bytes
    return table


def as_labels(labels: Any, what: str) -> Ints:
    """Labels of any type as non-negative integers; those that already are stay, unless huge."""
    import pandas as pd

    if np.ndim(labels) != 1:
        raise ModelError(f"{what} must be a flat list with one label a row")
    column = pd.Series(labels)
    if column.isna().any():
        raise ModelError(f"{what} has no label for row {column.isna().argmax()}")
    if column.dtype.kind in "iu" and column.between(0, _MAX_ID).all():
        return np.array(column, dtype=np.int64)
    return np.array(pd.factorize(column)[0], dtype=np.int64)


def as_init(init: Any, m: int) -> Ints:
    """A starting clustering of m rows."""
    labels = as_labels(init, "init")
    if len(labels) != m:
        raise ModelError(f"init has {len(labels)} labels, but X has {m} rows")
    if (count := len(np.unique(labels))) > _MAX_CLUSTERS:
        raise ModelError(f"init has {count} clusters, and at most {_MAX_CLUSTERS} can be reviewed")
    return labels


def as_rows(rows: Any, what: str) -> list[int]:
    """A list of row numbers, checked to be whole numbers but not to be in range."""
    if not isinstance(rows, Iterable):
        raise ModelError(f"{what} must be a list of row numbers, not {rows!r}")
    listed = list(rows)
    for row in listed:
        if isinstance(row, bool) or not isinstance(row, Integral):
            raise ModelError(f"{what} must be a list of row numbers, and {row!r} is not one")
    return listed


def as_count(value: object, what: str, least: int) -> int:
    """A whole number of at least `least`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ModelError(f"{what} must be a whole number of at least {least}, not {value!r}")
    return int(value)
