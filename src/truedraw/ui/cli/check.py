"""`truedraw check`: test a file of samples against the exact distribution of a model."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import click
import numpy as np

from truedraw._errors import ModelError
from truedraw._limits import Limits
from truedraw._text import printable, spreadsheet_safe
from truedraw.check.verdict import check as check_samples
from truedraw.ui.cli import options

_ROWS_SHOWN = 10


@click.command()
@options.model
@click.argument("samples", type=click.Path(path_type=Path))
@options.beta
@options.weights
@options.within
@options.over
@click.option("--seed", type=click.IntRange(min=0), help="Seed of the exact reference draws [0].")
@click.option("--alpha", type=float, help="Fail below this p-value [0.001].")
@options.time_limit
@options.memory_limit
@options.decimal
@click.option(
    "--model-encoding", metavar="NAME", help="Text encoding of MODEL; --encoding is for SAMPLES."
)
def check(
    model: Path, samples: Path, decimal: str | None, encoding: str | None, **keywords: Any
) -> None:
    """Test SAMPLES against the exact distribution of MODEL.

    SAMPLES is a table file with the variables' names as its header, and one sample a row. The exit
    status is 0 if they pass, 1 if they are biased or infeasible, and 2 on an error.
    """
    # `load` reads the model with `encoding`, and drops the options that were not given.
    keywords["encoding"] = keywords.pop("model_encoding")
    file, keywords = options.load(model, keywords)
    limits = Limits.of(keywords.get("time_limit"))
    problem = file.read(limits)
    values = read_samples(samples, problem.names, decimal, encoding, limits)
    if "time_limit" in keywords:
        keywords["time_limit"] = max(limits.seconds_left(), 0)
    result = check_samples(problem, values, **keywords)
    if result.infeasible:
        rows = ", ".join(str(i + 1) for i in result.infeasible_rows[:_ROWS_SHOWN])
        more = ", ..." if result.infeasible > _ROWS_SHOWN else ""
        click.echo(f"FAILED: {result.infeasible} infeasible, at sample {rows}{more}")
    else:
        click.echo("PASSED: no sign of bias" if result.passed else "FAILED: the samples are biased")
    click.echo(f"samples: {result.n}\ninfeasible: {result.infeasible}")
    click.echo(f"p-value: {result.p_value:.3g}\nmost skewed variables:")
    for skew in result.skewed:
        click.echo(
            f"  {printable(skew.name)}: mean {skew.observed:.4g}, "
            f"against {skew.expected:.4g} in exact draws"
        )
    if not result.passed:
        raise SystemExit(1)


def read_samples(
    path: Path, names: tuple[str, ...], decimal: str | None, encoding: str | None, limits: Limits
) -> Any:
    """The variables' columns as a DataFrame. The header is the line that names the most of them."""
    import pandas as pd

    from truedraw.data.tables.numbers import Column
    from truedraw.data.tables.read import read_table

    # The variables that each header may stand for: as written, as escaped for spreadsheets, or in
    # any letter case. An exact name comes last, so that it wins.
    written = {
        spell(name): [name] for spell in (spreadsheet_safe, str) for name in limits.checked(names)
    }
    caseless = defaultdict(list)
    for name in limits.checked(names):
        caseless[name.casefold()].append(name)

    def variables(cell: str) -> list[str]:
        return written.get(cell.strip()) or caseless.get(cell.strip().casefold(), [])

    table = read_table(path, encoding=encoding, known=variables, limits=limits)
    found = []
    columns = []
    for header, cells in limits.checked(table.cells.items()):
        matches = variables(header)
        if len(matches) > 1:
            raise ModelError(
                f"the samples' column {header!r} could be the variable {matches[0]!r} or "
                f"{matches[1]!r}: write its name in the model's letter case"
            )
        if matches:
            [name] = matches
            # No `marks`: other columns' decimal marks do not settle this one's.
            values = Column.of(name, cells).values(decimal, marks=set(), separator=table.separator)
            unread = np.isnan(values)  # left as written, for the message about them
            found.append(name)
            columns.append(np.where(unread, cells, values) if unread.any() else values)
    return pd.DataFrame(dict(enumerate(columns)), copy=False).set_axis(found, axis=1)
