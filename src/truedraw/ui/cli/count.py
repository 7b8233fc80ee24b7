"""`truedraw count`."""

from decimal import Decimal
from pathlib import Path
from typing import Any

import click

import truedraw
from truedraw.api.progress import lines
from truedraw.ui.cli import options


@click.command()
@options.model
@options.within
@options.over
@options.time_limit
@options.memory_limit
def count(model: Path, **keywords: Any) -> None:
    """Print the exact number of feasible points of MODEL."""
    with lines(lambda: "still counting; `truedraw forecast` gives an estimate in seconds"):
        problem, keywords = options.load(model, keywords)
        total = truedraw.count(problem, **keywords)
    # str() refuses an int of more than 4,300 digits.
    click.echo(Decimal(total))
