"""`truedraw cluster`."""

import itertools
import os
import sys
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import numpy as np

from truedraw._errors import ModelError
from truedraw._text import counted, listed
from truedraw.data.items import Items, load_items
from truedraw.data.tables.names import find_column
from truedraw.ui.cli import options
from truedraw.ui.cli.output import whole_file

if TYPE_CHECKING:
    from truedraw.cluster import InteractiveClustering


@click.command()
@click.argument("table", type=click.Path(path_type=Path))
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    help="A .csv, .tsv, .xlsx or .parquet file [NAME-clustered.csv, or standard output if that "
    "is redirected].",
)
@click.option("--pairs", is_flag=True, help="Start with questions about two rows at a time.")
@click.option(
    "--simulate", "answering", metavar="COLUMN", help="Answer from this column of labels."
)
@click.option(
    "--max-questions", type=click.IntRange(min=0), metavar="N", help="End a simulation after N."
)
@click.option(
    "-k", "--max-clusters", type=click.IntRange(min=1), metavar="K", help="How many, if you know."
)
@click.option(
    "--concepts",
    type=click.Choice(["neighbors", "boxes", "halfspaces", "subsets"], case_sensitive=False),
    help="The shape that a cluster may take [neighbors: any].",
)
@click.option(
    "--tolerance",
    type=click.FloatRange(0, 0.5, max_open=True),
    metavar="SHARE",
    help="The share of strays that an answer about a cluster may overlook [0.25; 0 in a "
    "simulation].",
)
@click.option("--init", metavar="COLUMN", help="Start from the clustering in this column.")
@click.option("--seed", type=click.IntRange(min=0), help="For every draw [0].")
@click.option(
    "--journal",
    type=click.Path(path_type=Path),
    help="Where answers are saved [TABLE.answers.jsonl; nowhere in a simulation].",
)
@click.option("--restart", is_flag=True, help="Set the saved answers aside, and start again.")
@click.option("--reopen", is_flag=True, help="Go on with a clustering that was accepted.")
@options.item_options
def cluster(
    table: Path,
    output: Path | None,
    pairs: bool,
    answering: str | None,
    max_questions: int | None,
    init: str | None,
    journal: Path | None,
    restart: bool,
    reopen: bool,
    **flags: Any,
) -> None:
    """Cluster TABLE from your answers, and write it with a `cluster` column.

    TABLE is a CSV, TSV, xlsx, Parquet or .npy file, or a folder of images. Every answer is saved,
    and the same command goes on where you stopped.
    """
    from truedraw.data.tables.write import check_writable
    from truedraw.ui.cli.simulation import simulate
    from truedraw.ui.terminal import TOLERANCE, converse, say

    settings = {name: flags.pop(name) for name in ("max_clusters", "concepts", "seed", "tolerance")}
    settings = {name: value for name, value in settings.items() if value is not None}
    if max_questions is not None and answering is None:
        raise ModelError("--max-questions ends a simulation: it needs --simulate")
    if journal is None and answering is None:
        journal = _beside(table, f"{table.absolute().resolve().name}.answers.jsonl")
    if journal and journal.suffix != ".jsonl":
        raise ModelError(f"{journal} is no .jsonl file, so it cannot hold answers: name another")
    flags["ignore"] += tuple(name for name in (answering, init) if name is not None)

    items = load_items(table, **flags)
    run = _resume(items, journal) if journal and journal.exists() and not restart else None
    if run is not None and run.items is not None:
        items = run.items  # read as they were when the answers were given
    say(f"{items.name}: {counted(len(items.table), 'row')}", bold=True)
    for note in items.notes:
        say(note)
    truth = None if answering is None else _labels(items, answering)
    if init is not None:
        settings["init"] = _labels(items, init)
    inputs = [table, *items.images]
    if output is not None:
        _check_output(output, inputs, journal)
        check_writable(items.table, output.suffix.lower())

    if run is None:
        run = _start(items, journal, {"tolerance": 0.0 if answering else TOLERANCE} | settings)
    else:
        kept = ", with the settings that it was started with" if settings else ""
        say(f"Resuming after {counted(len(run.answers), 'answer')} from {journal}{kept}.")
    if run.done and reopen:
        run.undo()
    elif run.done:
        say("This clustering was accepted: --reopen goes on with it, and --restart starts again.")
    if truth is None:
        converse(run, items, pairs)
    else:
        simulate(run, truth, pairs, max_questions, settings.get("seed", 0))
    _finish(run, items, table, output, inputs)
    if journal and run.answers and not run.done:
        say("The same command goes on from here.")


def _beside(table: Path, name: str) -> Path:
    return (table.resolve() if table.is_dir() else table).with_name(name)


def _labels(items: Items, column: str) -> list[str]:
    from truedraw.data.tables.numbers import Column

    at = find_column(list(items.table.columns), column, items.name)
    cells = items.table.iloc[items.rows, at]
    labels = [unicodedata.normalize("NFKC", str(c)).strip().casefold() for c in cells]
    blank = Column.of(column, cells).blank & ~np.isin(labels, ("none", "null", "-"))
    if blank.any():
        raise ModelError(
            f"column {column!r} has no label in row {listed(items.rows[blank] + 1)}: "
            "fill it in, or delete the row"
        )
    return labels


def _check_output(output: Path, inputs: list[Path], journal: Path | None) -> None:
    if str(output) == "-":
        return
    if output.exists() and any(output.samefile(source) for source in inputs):
        raise ModelError(f"the output {output} is also an input: choose another name")
    if journal and output.resolve() == journal.resolve():
        raise ModelError(f"the output {output} is where the answers are saved: choose another name")
    if output.is_dir() or not os.access(output if output.exists() else output.parent, os.W_OK):
        raise ModelError(f"cannot write {output}: name a file in a folder that you may write to")


def _resume(items: Items, journal: Path) -> "InteractiveClustering":
    from truedraw.cluster import InteractiveClustering
    from truedraw.cluster.errors import OtherDataError

    try:
        return InteractiveClustering.resume(journal, items)
    except OtherDataError:
        raise ModelError(
            f"the answers in {journal} are about other rows, columns or values. Go back to the "
            "data and flags that you started with, or pass --restart"
        ) from None
    except ModelError as error:
        raise ModelError(f"{error}. To set the answers aside, pass --restart") from None


def _start(items: Items, journal: Path | None, settings: dict[str, Any]) -> "InteractiveClustering":
    import truedraw.cluster as library
    from truedraw.ui.terminal import say

    if journal and not os.access(journal.parent, os.W_OK):
        raise ModelError(f"cannot save answers in {journal}: name another place with --journal")
    if journal and journal.exists():
        aside = next(path for path in _numbered(journal) if not path.exists())
        say(f"The earlier answers are now in {journal.rename(aside)}.")
    if "concepts" in settings:
        settings = settings | {"concepts": getattr(library, settings["concepts"].title())()}
    run = library.InteractiveClustering(items, journal=journal, **settings)
    if journal:
        say(f"Answers are saved in {journal}.")
    return run


def _numbered(path: Path) -> Iterator[Path]:
    yield path
    yield from (path.with_stem(f"{path.stem}-{n}") for n in itertools.count(2))


def _finish(
    run: "InteractiveClustering", items: Items, table: Path, output: Path | None, inputs: list[Path]
) -> None:
    from truedraw.data.tables.write import table_bytes, with_clusters
    from truedraw.ui.review.wording import names_of
    from truedraw.ui.terminal import report, say

    beside = output is None and sys.stdout.isatty()
    if beside and not run.answers:
        return say("No answers yet, so nothing was written.")
    labelled, column = with_clusters(items.table, items.rows, run.labels_, names_of(run))
    content = table_bytes(labelled, output.suffix.lower() if output else ".csv", items.separator)
    if beside:  # a name that the user did not choose never replaces a file
        stem = table.resolve().name if table.is_dir() else table.stem
        free = _numbered(_beside(table, f"{stem}-clustered.csv"))
        output = next(path for path in free if not path.exists() or path.read_bytes() == content)
    with whole_file(output, inputs) as stream:
        stream.write(content)

    report(run, items)
    if left := len(items.table) - len(items):
        say(f"{counted(left, 'row')} could not be used: {column} is empty there.")
    place = "standard output" if output is None or str(output) == "-" else output
    return say(f"Wrote {counted(len(items.table), 'row')} with the column {column} to {place}.")
