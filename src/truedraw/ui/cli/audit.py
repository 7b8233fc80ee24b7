"""`truedraw audit`."""

import itertools
from dataclasses import replace
from pathlib import Path
from typing import Any

import click
import numpy as np

from truedraw._errors import ModelError
from truedraw._text import counted
from truedraw.data.items import Items, load_sets
from truedraw.model.core import Ints
from truedraw.ui.cli import options
from truedraw.ui.cli.output import whole_file


@click.command()
@click.argument("real", type=click.Path(path_type=Path))
@click.argument("generated", type=click.Path(path_type=Path))
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    help="The report, or - for standard output [audit.html, numbered if that exists].",
)
@click.option("-i", "--interactive", is_flag=True, help="Shape the coarse clusters by answers.")
@click.option(
    "--journal",
    type=click.Path(path_type=Path),
    help="Where those answers are saved [GENERATED.audit.jsonl]. Implies --interactive.",
)
@click.option(
    "--duplicate-distance",
    type=click.FloatRange(min=0),
    metavar="D",
    help="Items this close are one thing [a third of the usual gap between real items].",
)
@click.option(
    "--alpha",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    default=0.01,
    help="The chance of a false alarm [0.01].",
)
@click.option("--strict", is_flag=True, help="Exit with status 1 if there is an alarm.")
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, help="For clustering [0].")
@options.item_options
def audit(real: Path, generated: Path, output: Path | None, **flags: Any) -> None:
    """Compare GENERATED with the REAL data behind it, in an HTML report.

    It looks for dropped and invented modes, copies of real items, and too few distinct things.
    Each set is a CSV, TSV, xlsx, Parquet or .npy file, or a folder of images.
    """
    import truedraw.cluster as library
    from truedraw.ui.terminal import say

    interactive, journal, strict = map(flags.pop, ("interactive", "journal", "strict"))
    keywords = {name: flags.pop(name) for name in ("duplicate_distance", "alpha", "seed")}
    if interactive and journal is None:
        journal = Path(f"{generated.resolve()}.audit.jsonl")
    if output is None:  # a name that the user did not choose never replaces a file
        names = itertools.chain(["audit.html"], (f"audit-{n}.html" for n in itertools.count(2)))
        output = next(path for path in map(Path, names) if not path.exists())
    if journal and output.resolve() == journal.resolve():
        raise ModelError(f"the output {output} is where the answers are saved: choose another name")

    sets = load_sets([real, generated], **flags)
    for items in sets:
        say(f"{items.name}: {counted(len(items), 'item')}", bold=True)
        for note in items.notes:
            say(note)
    pictures = [image for items in sets for image in items.images if isinstance(image, Path)]
    with whole_file(output, [real, generated, *pictures]) as stream:
        report = library.audit(*sets, **keywords)
        if journal:
            labels = _ask(_joined(*sets), report.labels["coarse"], journal, keywords["seed"])
            if labels is not None:
                report = library.audit(*sets, labels=labels, **keywords)
        stream.write(report.to_html().encode())
    piped = str(output) == "-"
    click.echo(repr(report), err=piped)
    say(f"Wrote the report to {'standard output' if piped else output}.")
    if strict and report.alarms:
        raise SystemExit(1)


def _joined(real: Items, generated: Items) -> Items:
    """One set of items, with only the columns in use: the others might give their origin away."""
    import pandas as pd

    tables = [items.table.iloc[items.rows, list(items.used)] for items in (real, generated)]
    names = tables[0].columns
    table = pd.concat([part.set_axis(names, axis=1) for part in tables], ignore_index=True)
    return replace(
        real,
        X=np.vstack([real.X, generated.X]),
        table=table,
        rows=np.arange(len(table)),
        name=f"{real.name} and {generated.name}",
        values=np.vstack([real.values, generated.values]),
        used=tuple(range(len(names))),
        images=[*real.images, *generated.images],
    )


def _ask(items: Items, start: Ints, journal: Path, seed: int) -> Ints | None:
    """The clusters that the answers lead to, or None if there is no answer."""
    from truedraw.cluster import InteractiveClustering
    from truedraw.ui.terminal import TOLERANCE, converse, say

    if journal.exists():
        try:
            run = InteractiveClustering.resume(journal, items.X)
        except ModelError as error:
            raise ModelError(f"{error}. To start again, name another --journal") from None
        say(f"Resuming after {counted(len(run.answers), 'answer')} from {journal}.")
    else:
        run = InteractiveClustering(
            items.X, init=start, seed=seed, journal=journal, tolerance=TOLERANCE
        )
        say(f"Answers are saved in {journal}.")
    converse(run, items)
    return run.labels_ if run.answers else None
