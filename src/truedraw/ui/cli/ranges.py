"""`truedraw ranges`: write each variable's least and greatest feasible value, as CSV."""

from pathlib import Path
from typing import Any

import click

import truedraw
from truedraw._text import counted
from truedraw.ui.cli import options
from truedraw.ui.cli.output import atomic_output, csv_table


@click.command()
@options.model
@options.output
@options.within
@options.over
@options.time_limit
@options.progress
def ranges(model: Path, output: Path | None, **keywords: Any) -> None:
    """Write each variable's least and greatest value in the solutions of MODEL as CSV."""
    problem, keywords = options.load(model, keywords)
    with atomic_output(output, problem.paths) as stream:
        frame = truedraw.ranges(problem, **keywords)
        stream.write(csv_table(frame.reset_index(names="variable")))
    forced = int((frame.low == frame.high).sum())
    click.echo(f"Forced to one value: {forced:,} of {counted(len(frame), 'variable')}.", err=True)
