"""Render an audit as one HTML page, with no script and nothing to fetch.

The layout is in the Jinja template `page.html`, which calls `_item` and `_examples` to show rows. A
*side* is the real set or the generated one.
"""

from dataclasses import dataclass
from importlib.resources import files

import numpy as np

from truedraw._text import counted, excerpt, percent
from truedraw.audit.finding import Finding
from truedraw.audit.measured import Measurements
from truedraw.audit.sets import Dataset
from truedraw.audit.wording import cluster_evidence, cluster_lines, verdict
from truedraw.model.core import Ints

_EXAMPLE_PICTURES, _EXAMPLE_LINES = 4, 2  # examples from each set
_MAX_CELLS = 12  # of a row
_MAX_COPIES = 12
_MAX_WITH_EVIDENCE = 40  # findings
_MAX_CHARTED_COLUMNS = 100


@dataclass(frozen=True)
class _Cell:
    column: str
    text: str
    flagged: bool


@dataclass(frozen=True)
class _Item:
    """A picture, or some cells and the number of those left out."""

    label: str
    picture: str | None
    cells: tuple[_Cell, ...] = ()
    more: int = 0


def render(measured: Measurements, findings: list[Finding]) -> str:
    """The page's HTML. The findings must be sorted worst first, so that the passes come last."""
    from jinja2 import Environment, FunctionLoader, StrictUndefined

    environment = Environment(
        loader=FunctionLoader(lambda name: files(__package__).joinpath(name).read_text("utf-8")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(percent=percent, counted=counted, excerpt=excerpt)
    environment.globals.update(m=measured, item=_item, examples=_examples)
    flagged = [found for found in findings if found.state != "ok"]
    columns = measured.compared.columns if measured.compared else []
    html = environment.get_template("page.html").render(
        verdict=verdict(measured, findings),
        flagged=flagged[:_MAX_WITH_EVIDENCE],
        others=flagged[_MAX_WITH_EVIDENCE:],
        passed=findings[len(flagged) :],
        columns=columns[:_MAX_CHARTED_COLUMNS],
        clusters=[(line, cluster_evidence(measured, line)) for line in cluster_lines(measured)],
        copies=list(measured.copied_rows().drop_duplicates("real")[:_MAX_COPIES].itertuples(False)),
        closest=list(measured.closest_rows().itertuples(False)),
    )
    return html.encode(errors="replace").decode()  # a file's name may not be valid Unicode


def _examples(side: Dataset, rows: Ints, columns: tuple[str, ...]) -> list[_Item]:
    """A few rows, spread over the first half: a cluster's last rows are its least typical."""
    count = _EXAMPLE_PICTURES if side.picture else _EXAMPLE_LINES
    step = max(1, len(rows) // (2 * count))
    return [_item(side, row, columns) for row in rows[::step][:count].tolist()]


def _item(side: Dataset, row: int, columns: tuple[str, ...] = ()) -> _Item:
    """A row as the page shows it. The `columns` that a finding is about come first."""
    from truedraw.data.tables.names import bare

    if side.picture:
        return _Item(side.label(row), side.picture(row))
    names = list(side.cells.columns)
    flagged = set(map(bare, columns))  # names match whatever their letter case and spacing
    is_flagged = [bool(flagged) and bare(name) in flagged for name in names]
    order = sorted(
        range(len(names)), key=lambda at: (not is_flagged[at], names[at] not in side.leading)
    )
    cells = tuple(
        _Cell(excerpt(names[at], 30), _text(side.cells.iat[row, at]), is_flagged[at])
        for at in order[:_MAX_CELLS]
    )
    return _Item(side.label(row), picture=None, cells=cells, more=len(names) - len(cells))


def _text(cell: object) -> str:
    if isinstance(cell, float | np.floating):
        return "(blank)" if np.isnan(cell) else f"{cell:.6g}"
    return excerpt("" if cell is None else str(cell), 160) or "(blank)"
