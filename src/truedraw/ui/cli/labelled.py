"""The files around a clustered table: its saved answers, and its copy with a `cluster` column."""

import itertools
import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import click

from truedraw._errors import ModelError
from truedraw._text import counted
from truedraw.data.items import Items
from truedraw.model.core import Floats, Ints
from truedraw.ui.cli.output import atomic_output

if TYPE_CHECKING:
    from truedraw.cluster import InteractiveClustering

output_option = click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    help="A .csv, .tsv, .xlsx or .parquet file [NAME-clustered.csv, or standard output if that "
    "is redirected].",
)
confidence_option = click.option(
    "--confidence",
    is_flag=True,
    help="Add a column with the chance, from 0 to 1, that each row is in the right cluster.",
)


def journal_of(table: Path) -> Path:
    """The default path of the journal: the file of a table's saved answers."""
    return _beside(table, f"{table.absolute().resolve().name}.answers.jsonl")


def numbered_paths(path: Path) -> Iterator[Path]:
    """The path, and then the same with -2, -3, … after its stem."""
    yield path
    yield from (path.with_stem(f"{path.stem}-{n}") for n in itertools.count(2))


@dataclass(frozen=True)
class LabelledCopy:
    """The `items` of the file `table`, to be written to `output`, and never over the `inputs`."""

    items: Items
    table: Path
    output: Path | None
    inputs: list[Path]

    @property
    def has_default_name(self) -> bool:
        """Whether it gets a name of our choosing, beside the table."""
        return self.output is None and sys.stdout.isatty()

    def check(self, journal: Path | None) -> None:
        """Refuse now what could not be written once the work is done."""
        from truedraw.data.tables.write import check_writable

        output = self.output
        if output is None or str(output) == "-":
            return
        if output.exists() and any(output.samefile(source) for source in self.inputs):
            raise ModelError(f"the output {output} is also an input: choose another name")
        if journal and output.resolve() == journal.resolve():
            raise ModelError(
                f"the output {output} is where the answers are saved: choose another name"
            )
        if output.is_dir() or not os.access(output if output.exists() else output.parent, os.W_OK):
            raise ModelError(
                f"cannot write {output}: name a file in a folder that you may write to"
            )
        check_writable(self.items.table, output.suffix.lower())

    def write(
        self, labels: Ints, run: "InteractiveClustering", confidence: Floats | None
    ) -> list[str]:
        """Write each item's cluster, by the run's name for it. Returns what to tell the user."""
        from truedraw.data.tables.write import table_bytes, with_clusters, with_confidence
        from truedraw.ui.review.wording import names_of

        items = self.items
        output = self.output
        labelled, column = with_clusters(items.table, items.rows, labels, names_of(run))
        added = f"column {column}"
        if confidence is not None:
            labelled, second = with_confidence(labelled, items.rows, confidence)
            added = f"columns {column} and {second}"
        content = table_bytes(labelled, output.suffix.lower() if output else "", items.separator)
        if self.has_default_name:  # a name that the user did not choose never replaces a file
            stem = self.table.resolve().name if self.table.is_dir() else self.table.stem
            free = numbered_paths(_beside(self.table, f"{stem}-clustered.csv"))
            output = next(p for p in free if not p.exists() or p.read_bytes() == content)
        with atomic_output(output, self.inputs) as stream:
            stream.write(content)

        place = "standard output" if output is None or str(output) == "-" else output
        wrote = f"Wrote {counted(len(items.table), 'row')} with the {added} to {place}."
        if left := len(items.table) - len(items):
            return [f"{counted(left, 'row')} could not be used: {column} is empty there.", wrote]
        return [wrote]


def _beside(table: Path, name: str) -> Path:
    return (table.resolve() if table.is_dir() else table).with_name(name)
