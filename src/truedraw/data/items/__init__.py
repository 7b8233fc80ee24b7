"""Rows, images or texts as a matrix of features, with what is needed to show each one."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from truedraw._errors import ModelError
from truedraw.data.items.core import Items

__all__ = ["Items", "load_items", "load_sets"]


def load_items(source: Any, **keywords: Any) -> Items:
    """A table file, a DataFrame, an array or a folder of images, ready to cluster.

    `columns` names the features, and `ignore` columns that must not be; by default they are the
    numeric columns that are no ids. They are standardised unless `scale` is false. `text` names a
    column to embed instead, and `model` the pretrained model for texts or images. `sheet`,
    `header`, `encoding` and `decimal` settle what a file leaves open.
    """
    return load_sets([source], **keywords)[0]


def load_sets(
    sources: Sequence[Any],
    *,
    columns: Sequence[str] = (),
    ignore: Sequence[str] = (),
    text: str | None = None,
    model: str | None = None,
    scale: bool = True,
    sheet: str | None = None,
    header: int | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
) -> list[Items]:
    """Several sources on the same features. The first one decides the columns and their scale."""
    from truedraw.data.items.features import from_tables
    from truedraw.data.items.media import from_folder, from_texts
    from truedraw.data.tables.read import as_table, read_table

    paths = [Path(s) if isinstance(s, str | os.PathLike) else None for s in sources]
    if folders := [path for path in paths if path and path.is_dir()]:
        if len(folders) < len(paths):
            raise ModelError(f"{folders[0]} is a folder of images: it cannot be set beside a table")
        if columns or text:
            raise ModelError(
                f"{folders[0]} is read as images, so --columns and --text do not apply"
            )
        return [from_folder(folder, model) for folder in folders]
    if decimal not in (None, ".", ","):
        raise ModelError(f"decimal must be '.' or ',', not {decimal!r}")
    tables = [
        (path.name, read_table(path, sheet=sheet, header=header, encoding=encoding))
        if path
        else ("the table", as_table(source))
        for source, path in zip(sources, paths, strict=True)
    ]
    if text is not None:
        if columns:
            raise ModelError("give --text or --columns, not both")
        return [from_texts(name, table, text, model) for name, table in tables]
    if model is not None:
        raise ModelError("--model embeds images or texts: name a column with --text")
    return from_tables(tables, columns, ignore, scale, decimal)
