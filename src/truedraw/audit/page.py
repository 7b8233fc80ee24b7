"""The report as one HTML page, with no script and nothing to fetch."""

from importlib.resources import files
from typing import Any

import numpy as np

from truedraw.audit.findings import Finding, Measured, cluster_names, how_many
from truedraw.audit.sets import Shown
from truedraw.model.core import Ints

_PICTURES, _LINES = 4, 2  # examples from each set for a cluster
_COPIES = 24
_TRAITS = 3


def render(measured: Measured, found: list[Finding]) -> str:
    from jinja2 import Environment, StrictUndefined

    real, generated = measured.real, measured.generated
    pictures = real.thumbnail(0) is not None
    table = measured.clusters.assign(name=cluster_names(measured.clusters))
    clusters = [
        line | _describe(measured, line, _PICTURES if pictures else _LINES)
        for line in table.to_dict("records")
    ]
    copies = [
        (_item(generated, pair.generated), _item(real, pair.real), pair.distance)
        for pair in measured.copies.pairs.drop_duplicates("real")[:_COPIES].itertuples()
    ]
    closest = [
        (_item(generated, first), _item(generated, second), distance)
        for first, second, distance in measured.closest.itertuples(index=False)
    ]
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    template = files(__package__).joinpath("page.html").read_text(encoding="utf-8")
    html = environment.from_string(template).render(
        m=measured,
        findings=found,
        clusters=clusters,
        widest=table.groupby("level")[["real_high", "generated_high"]].max().max(axis=1),
        pictures=pictures,
        copies=copies,
        closest=closest,
        how_many=how_many,
        batch=np.sqrt(2 * np.log(2) * measured.support.value),
    )
    return html.encode(errors="replace").decode()  # a file's name may not be valid Unicode


def _item(items: Shown, row: int) -> dict[str, Any]:
    return {
        "number": items.number(row),
        "caption": items.caption(row, 160),
        "picture": items.thumbnail(row, 96),
    }


def _describe(measured: Measured, line: dict[str, Any], count: int) -> dict[str, Any]:
    """Examples from each set, spread from the cluster's centre outwards, and its traits."""
    rows = np.flatnonzero(measured.labels[line["level"]] == line["cluster"])
    points, n = measured.X[rows], len(measured.real.X)
    rows = rows[np.linalg.norm(points - points.mean(axis=0), axis=1).argsort(kind="stable")]
    sides = (measured.real, rows[rows < n]), (measured.generated, rows[rows >= n] - n)
    examples = [
        [_item(items, row) for row in own[:: max(1, len(own) // count)][:count].tolist()]
        for items, own in sides
    ]
    return {"examples": examples, "traits": _traits(measured, sides[0][1], sides[1][1])}


def _traits(measured: Measured, real: Ints, generated: Ints) -> list[str]:
    """The named features on which the cluster is furthest from the real data's average."""
    import pandas as pd

    if not measured.real.features or not measured.generated.features:
        return []
    whole = pd.DataFrame(measured.real.values[:: 1 + len(measured.real.X) // 5000])
    inside = np.vstack([measured.real.values[real], measured.generated.values[generated]])
    mean = pd.DataFrame(inside).mean()
    shift = (mean - whole.mean()) / whole.std()
    return [
        f"{'high' if shift[at] > 0 else 'low'} {measured.real.features[at][:40]} ({mean[at]:.4g})"
        for at in shift.abs().nlargest(_TRAITS).index
        if abs(shift[at]) > 0.5
    ]
