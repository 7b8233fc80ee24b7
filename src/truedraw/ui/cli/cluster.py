"""`truedraw cluster`: load a table, ask a person about its clusters, and write it with labels.

Answers are saved in a *journal*, from which the same command resumes. The slow imports are inside
the functions, so that `--help` starts quickly.
"""

import os
import sys
import unicodedata
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import numpy as np

from truedraw._errors import ModelError
from truedraw._text import counted, listed
from truedraw.data.items import Items, load_items
from truedraw.data.tables.names import find_column
from truedraw.ui.cli import options, resuming
from truedraw.ui.cli.labelled import (
    LabelledCopy,
    confidence_option,
    journal_of,
    numbered_paths,
    output_option,
)

if TYPE_CHECKING:
    from truedraw.cluster import InteractiveClustering


@click.command()
@click.argument("table", type=click.Path(path_type=Path))
@output_option
@confidence_option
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
@resuming.same_rows_option
@options.item_options
def cluster(
    table: Path,
    output: Path | None,
    confidence: bool,
    pairs: bool,
    answering: str | None,
    max_questions: int | None,
    init: str | None,
    journal: Path | None,
    restart: bool,
    reopen: bool,
    same_rows: bool,
    **flags: Any,
) -> None:
    """Cluster TABLE from your answers, and write it with a `cluster` column.

    TABLE is a CSV, TSV, xlsx, Parquet or .npy file, or a folder of images. Every answer is saved,
    and the same command goes on where you stopped.
    """
    from truedraw.cluster.journal import is_begun
    from truedraw.cluster.settings import TOLERANCE
    from truedraw.ui.cli.simulation import simulate
    from truedraw.ui.terminal import converse, report, say

    settings = {name: flags.pop(name) for name in ("max_clusters", "concepts", "seed", "tolerance")}
    settings = {name: value for name, value in settings.items() if value is not None}
    if max_questions is not None and answering is None:
        raise ModelError("--max-questions ends a simulation: it needs --simulate")
    if journal is None and answering is None:
        journal = journal_of(table)
    if journal and journal.suffix != ".jsonl":
        raise ModelError(f"{journal} is no .jsonl file, so it cannot hold answers: name another")
    flags["ignore"] += tuple(name for name in (answering, init) if name is not None)

    items = load_items(table, **flags)
    run = None
    if journal and is_begun(journal) and not restart:
        run = _resume(items, journal, same_rows, may_ask=answering is None or sys.stdin.isatty())
        items = run.items or items  # with the journal's features, unless the flags chose others
    say(f"{items.name}: {counted(len(items.table), 'row')}", bold=True)
    for note in items.notes:
        say(note)
    truth = None if answering is None else _labels(items, answering)
    if init is not None:
        settings["init"] = _labels(items, init)
    copy = LabelledCopy(items, table, output, inputs=[table, *items.images])
    copy.check(journal)

    if run is None:
        run = _start(items, journal, {"tolerance": 0.0 if answering else TOLERANCE} | settings)
    else:
        kept = ", with the settings that it was started with" if settings else ""
        say(f"Resuming after {counted(len(run.answers), 'answer')} from {journal}{kept}.")
        resuming.report_and_save_changes(run)
    if run.done and reopen:
        _reopen(run)
    elif run.done:
        say("This clustering was accepted: --reopen goes on with it, and --restart starts again.")
    if truth is None:
        converse(run, items, pairs)
    else:
        simulate(run, truth, pairs, limit=max_questions, seed=settings.get("seed", 0))
    if copy.has_default_name and not run.answers:
        return say("No answers yet, so nothing was written.")
    written = copy.write(run.labels_, run, run.confidence_ if confidence else None)
    report(run, items)
    for line in written:
        say(line)
    if journal and run.answers and not run.done:
        say(f"The same command{' without --restart' if restart else ''} goes on from here.")


def _labels(items: Items, column: str) -> list[str]:
    """Each item's label in this column, normalised. A blank is an error, but "none" is a label."""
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


def _resume(items: Items, journal: Path, same_rows: bool, may_ask: bool) -> "InteractiveClustering":
    try:
        return resuming.resume(journal, items, same_rows, may_ask)
    except ModelError as error:
        raise ModelError(f"{error}. To set the answers aside, pass --restart") from None


def _reopen(run: "InteractiveClustering") -> None:
    """Take back the acceptance. It need not be the last answer: a program may have told more."""
    from truedraw.cluster import Accept

    while run.done:
        run.undo(max(at for at, answer in enumerate(run.answers) if isinstance(answer, Accept)))


def _start(items: Items, journal: Path | None, settings: dict[str, Any]) -> "InteractiveClustering":
    """A new run. An existing journal is renamed, so that its answers are not lost."""
    import truedraw.cluster as library
    from truedraw.cluster.journal import is_begun
    from truedraw.ui.terminal import say

    if journal and not os.access(journal.parent, os.W_OK):
        raise ModelError(f"cannot save answers in {journal}: name another place with --journal")
    if journal and is_begun(journal):
        aside = next(path for path in numbered_paths(journal) if not path.exists())
        say(f"The earlier answers are now in {journal.rename(aside)}.")
    if "concepts" in settings:
        settings = settings | {"concepts": getattr(library, settings["concepts"].title())()}
    run = library.InteractiveClustering(items, journal=journal, **settings)
    if journal:
        say(f"Answers are saved in {journal}.")
    return run
