"""`truedraw diverse`: write solutions of a model that are far from each other, as CSV."""

from pathlib import Path
from typing import Any

import click

import truedraw
from truedraw.ui.cli import options
from truedraw.ui.cli.integer_csv import csv_header, csv_rows
from truedraw.ui.cli.output import atomic_output


@click.command()
@options.model
@click.option("-n", default=10, type=click.IntRange(min=1), help="How many solutions [10].")
@click.option("--seed", type=click.IntRange(min=0), help="For the search.")
@options.output
@options.within
@options.over
@options.anytime_limit
@options.progress
def diverse(model: Path, n: int, output: Path | None, **keywords: Any) -> None:
    """Write solutions of MODEL that are far from each other as CSV, the optimum first.

    They are not random.
    """
    problem, keywords = options.load(model, keywords)
    with atomic_output(output, problem.paths) as stream:
        solutions = truedraw.diverse(problem, n, **keywords)
        stream.write(csv_header(solutions.names))
        stream.writelines(csv_rows(solutions.values))
    click.echo("These solutions were chosen to differ. They are not random samples.", err=True)
