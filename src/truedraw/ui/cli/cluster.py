"""`truedraw cluster`."""

import itertools
import os
import sys
import unicodedata
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import numpy as np

from truedraw._errors import ModelError
from truedraw._text import counted, listed, printable
from truedraw.data.items import Items, load_items
from truedraw.data.items.core import find_column
from truedraw.ui.cli import options
from truedraw.ui.cli.output import whole_file

if TYPE_CHECKING:
    from truedraw.cluster import InteractiveClustering

_SIMULATED_PAIRS = 100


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
@click.option("--simulate", metavar="COLUMN", help="Answer from this column of labels.")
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
def cluster(table: Path, output: Path | None, **flags: Any) -> None:
    """Cluster TABLE from your answers, and write it with a `cluster` column.

    TABLE is a CSV, TSV, xlsx, Parquet or .npy file, or a folder of images. Every answer is saved,
    and the same command goes on where you stopped.
    """
    from truedraw.data.tables.write import check_writable
    from truedraw.ui.terminal import converse
    from truedraw.ui.terminal.screen import say

    pairs, simulate, limit, init, journal, restart, reopen = map(
        flags.pop, ("pairs", "simulate", "max_questions", "init", "journal", "restart", "reopen")
    )
    settings = {name: flags.pop(name) for name in ("max_clusters", "concepts", "seed")}
    if limit is not None and simulate is None:
        raise ModelError("--max-questions ends a simulation: it needs --simulate")
    if journal is None and simulate is None:
        journal = _beside(table, f"{table.absolute().resolve().name}.answers.jsonl")
    flags["ignore"] += tuple(name for name in (simulate, init) if name is not None)

    items = load_items(table, **flags)
    say(f"{items.name}: {counted(len(items.table), 'row')}", bold=True)
    for note in items.notes:
        say(note)
    truth = None if simulate is None else _labels(items, simulate)
    settings["init"] = None if init is None else _labels(items, init)
    inputs = [table, *items.images]
    if output is not None:
        _check_output(output, inputs, journal)
        check_writable(items.table, output.suffix.lower())

    run = _open(items, journal, restart, settings)
    if run.done and reopen:
        run.undo()
    elif run.done:
        say("This clustering was accepted: --reopen goes on with it, and --restart starts again.")
    if truth is None:
        converse(run, items, pairs)
    else:
        _simulate(run, truth, pairs, limit, settings["seed"] or 0)
    _finish(run, items, table, output, inputs)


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


def _open(
    items: Items, journal: Path | None, restart: bool, settings: dict[str, Any]
) -> "InteractiveClustering":
    import truedraw.cluster as library
    from truedraw.ui.terminal.screen import say

    given = {name: value for name, value in settings.items() if value is not None}
    if journal and journal.suffix != ".jsonl":
        raise ModelError(f"{journal} is no .jsonl file, so it cannot hold answers: name another")
    if journal and journal.exists():
        if not restart:
            try:
                run = library.InteractiveClustering.resume(journal, items.X)
            except ModelError as error:
                changed = "was written for other data" in str(error)
                cause = f"the answers in {journal} are about other rows, columns or values"
                raise ModelError(
                    f"{cause if changed else error}. Go back to the data and flags that you "
                    "started with, or pass --restart"
                ) from None
            kept = ", with the settings that it was started with" if given else ""
            say(f"Resuming after {counted(len(run.answers), 'answer')} from {journal}{kept}.")
            return run
        aside = next(path for path in _numbered(journal) if not path.exists())
        say(f"The earlier answers are now in {journal.rename(aside)}.")
    if "concepts" in given:
        given["concepts"] = getattr(library, given["concepts"].title())()
    if journal and not os.access(journal.parent, os.W_OK):
        raise ModelError(f"cannot save answers in {journal}: name another place with --journal")
    run = library.InteractiveClustering(items.X, journal=journal, **given)
    if journal:
        say(f"Answers are saved in {journal}.")
    return run


def _numbered(path: Path) -> Any:
    yield path
    yield from (path.with_stem(f"{path.stem}-{n}") for n in itertools.count(2))


def _simulate(
    run: "InteractiveClustering", truth: list[str], pairs: bool, limit: int | None, seed: int
) -> None:
    from sklearn.metrics import adjusted_rand_score
    from tqdm import tqdm

    from truedraw.cluster import Different, NoFitError, Same, SimulatedUser
    from truedraw.ui.terminal.loop import NO_FIT
    from truedraw.ui.terminal.screen import say

    user = SimulatedUser(truth, seed=seed)
    limit = _SIMULATED_PAIRS if pairs and limit is None else limit
    questions = itertools.count() if limit is None else range(limit)
    for _ in tqdm(questions, "Simulating", unit=" answers", delay=1, leave=False, disable=None):
        if pairs and (pair := run.ask_pair()):
            run.tell((Same if truth[pair[0]] == truth[pair[1]] else Different)(*pair))
        elif pairs or run.done:
            break
        else:
            try:
                run.tell(user(run.ask()))
            except NoFitError:
                raise ModelError(f"{NO_FIT}: --concepts neighbors allows any") from None
    say(f"Adjusted Rand index against the labels: {adjusted_rand_score(truth, run.labels_):.3f}")


def _finish(
    run: "InteractiveClustering", items: Items, table: Path, output: Path | None, inputs: list[Path]
) -> None:
    import pandas as pd

    from truedraw.data.tables.write import table_bytes
    from truedraw.ui.review.session import Session
    from truedraw.ui.terminal.screen import Screen, say

    beside = output is None and sys.stdout.isatty()
    if beside and not run.answers:
        return say("No answers yet, so nothing was written.")
    session = Session(run, items)
    clusters = session.guess()
    labels = pd.array([None] * len(items.table), dtype="Int64")
    for summary in clusters:
        labels[items.rows[summary.rows]] = summary.id
    taken = {name.casefold() for name in items.table.columns}
    names = itertools.chain(["cluster"], (f"cluster_{n}" for n in itertools.count(2)))
    column = next(name for name in names if name not in taken)
    suffix = output.suffix.lower() if output else ".csv"
    content = table_bytes(items.table.assign(**{column: labels}), suffix, items.separator)
    if beside:  # a name that the user did not choose never replaces a file
        stem = table.resolve().name if table.is_dir() else table.stem
        free = _numbered(_beside(table, f"{stem}-clustered.csv"))
        output = next(path for path in free if not path.exists() or path.read_bytes() == content)
    with whole_file(output, inputs) as stream:
        stream.write(content)

    verdict = "Accepted" if run.done else "Not accepted yet. The best guess is"
    answers = counted(len(run.answers), "answer")
    title = f"{verdict} {counted(len(clusters), 'cluster')}, after {answers}"
    Screen(session).clusters(sorted(clusters, key=lambda c: c.id), title, brief=True)
    if left := len(items.table) - len(items):
        say(f"{counted(left, 'row')} could not be used: {column} is empty there.")
    place = "standard output" if output is None or str(output) == "-" else printable(str(output))
    return say(f"Wrote {counted(len(items.table), 'row')} with the column {column} to {place}.")
