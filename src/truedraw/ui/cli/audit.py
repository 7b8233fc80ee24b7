"""`truedraw audit`: compare generated data with real data, and write an HTML report.

With a *journal*, a file of saved answers, a person first shapes the clusters that are compared. The
slow imports are inside the functions, so that `--help` starts quickly.
"""

import os
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import numpy as np

from truedraw._errors import ModelError
from truedraw._text import counted
from truedraw.data.items import Items, load_sets
from truedraw.ui.cli import options, resuming
from truedraw.ui.cli.labelled import numbered_paths
from truedraw.ui.cli.output import atomic_output

if TYPE_CHECKING:
    from truedraw.cluster import Audit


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
@resuming.same_rows_option
@options.item_options
def audit(real: Path, generated: Path, output: Path | None, **flags: Any) -> None:
    """Compare GENERATED with the REAL data behind it, in an HTML report.

    It looks for dropped and invented kinds of item, copies and too little variety, and tests each
    column of a table. Each set is a CSV, TSV, xlsx, Parquet or .npy file, or a folder of images.
    """
    import truedraw.cluster as library
    from truedraw.ui.terminal import say

    interactive, journal, strict = map(flags.pop, ("interactive", "journal", "strict"))
    same_rows = flags.pop("same_rows")
    keywords = {name: flags.pop(name) for name in ("duplicate_distance", "alpha", "seed")}
    if interactive and journal is None:
        journal = Path(f"{generated.resolve()}.audit.jsonl")
    if output is None and not os.access(".", os.W_OK):
        raise ModelError("cannot write audit.html in this folder: name another place with -o")
    if journal and output and output.resolve() == journal.resolve():
        raise ModelError(f"the output {output} is where the answers are saved: choose another name")

    sets = load_sets([real, generated], **flags)
    for items in sets:
        say(f"{items.name}: {counted(len(items), 'item')}", bold=True)
        for note in items.notes:
            say(note)
    pictures = [image for items in sets for image in items.images if isinstance(image, Path)]
    with ExitStack() as stack:
        if output:  # opened before the work, so that a bad name is refused at once
            stream = stack.enter_context(atomic_output(output, [real, generated, *pictures]))
        if journal:
            report = _guided(sets, journal, same_rows, keywords)
        else:
            report = library.audit(*sets, **keywords)
        content = report.to_html().encode()
        if not output:  # chosen only now, since another audit may have taken a name meanwhile
            output = next(path for path in numbered_paths(Path("audit.html")) if not path.exists())
            stream = stack.enter_context(atomic_output(output))
        stream.write(content)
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


def _guided(sets: list[Items], journal: Path, same_rows: bool, keywords: dict[str, Any]) -> "Audit":
    """The audit on the clusters that a person's answers lead to."""
    import truedraw.cluster as library
    from truedraw.cluster.data import Data
    from truedraw.cluster.journal import is_begun
    from truedraw.ui.terminal import converse, say

    data = Data.joined(sets)
    if is_begun(journal):
        try:
            run = resuming.resume(journal, data, same_rows, may_ask=True)
        except ModelError as error:
            raise ModelError(f"{error}. To start again, name another --journal") from None
        say(f"Resuming after {counted(len(run.answers), 'answer')} from {journal}.")
        resuming.report_and_save_changes(run)
        if run.done:
            say("These clusters were accepted. To start again, name another --journal.")
    else:
        start = library.audit(*sets, **keywords).labels["coarse"]
        run = library.InteractiveClustering(
            data, init=start, seed=keywords["seed"], journal=journal
        )
        say(f"Answers are saved in {journal}.")
    converse(run, _joined(*sets))
    return library.audit(*sets, labels=run.labels_ if run.answers else None, **keywords)
