"""A colour for each cluster and a 2D point for each row, for the plots and the widget's map."""

import colorsys
from typing import Any

import numpy as np

from truedraw._errors import ModelError
from truedraw.cluster import InteractiveClustering
from truedraw.data.items import Items, load_items
from truedraw.model.core import Floats

# The Tableau 10 palette.
_COLOURS = "4e79a7 f28e2b 59a14f e15759 b07aa1 76b7b2 edc948 ff9da7 9c755f bab0ac".split()  # noqa: SIM905
_GOLDEN_STEP = 0.618  # of the colour wheel: steps of this size keep any number of hues apart


def colour(id: int) -> str:
    if id < len(_COLOURS):
        return f"#{_COLOURS[id]}"
    parts = colorsys.hls_to_rgb(h=id * _GOLDEN_STEP % 1, l=0.35 + 0.1 * (id % 3), s=0.65)
    return "#" + bytes(round(255 * part) for part in parts).hex()


def as_items(data: Any, run: InteractiveClustering) -> Items:
    """What is shown for each of the run's rows."""
    if isinstance(data, Items) and run.items and run.items.table is data.table:
        # A resumed run uses its journal's columns, which can leave out different rows.
        data = run.items
    items = _loaded(data)
    if (count := len(run.labels_)) != len(items):
        raise ModelError(f"the run has {count:,} rows, but the data has {len(items):,}")
    return items


def _loaded(data: Any) -> Items:
    """A bare array is taken as given: nothing in it is an id, and its scale is meant."""
    if isinstance(data, Items):
        return data
    if isinstance(data, np.ndarray | list) and len(data):
        every = [str(at) for at in range(np.size(data[0]))]
        return load_items(data, columns=every, scale=False)
    return load_items(data)


def plane(items: Items, xy: Any = None) -> tuple[Floats, tuple[str, ...]]:
    """Two coordinates for each item, and the names of the axes."""
    if xy is not None:
        points = np.asarray(xy, dtype=float)
        if points.shape != (len(items), 2) or not np.isfinite(points).all():
            raise ModelError(f"xy must be {len(items)} rows of two finite numbers")
        return points, ("", "")
    X = items.X
    if X.shape[1] <= 2 and items.features:
        # The input's own units, unless it has gaps. A single feature is plotted against the row.
        X = X if np.isnan(items.values).any() else items.values
        return np.column_stack([X, np.arange(len(X))])[:, :2], (*items.features, "row")[:2]
    from sklearn.utils.extmath import randomized_svd

    left, singular_values, _ = randomized_svd(X - X.mean(axis=0), 2, random_state=0)
    points = np.pad(left * singular_values, ((0, 0), (0, 2 - len(singular_values))))
    return points, ("principal component 1", "principal component 2")
