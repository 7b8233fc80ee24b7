"""A folder of images, or a column of texts, as items."""

import os
import re
from pathlib import Path

import numpy as np
import pandas as pd

from truedraw._errors import ModelError
from truedraw._extras import need
from truedraw._text import counted, listed
from truedraw.data.items.core import Items, find_column
from truedraw.data.items.embed import embed
from truedraw.data.items.encoders import IMAGE_MODEL, TEXT_MODEL, image_encoder, text_encoder
from truedraw.data.items.pictures import open_image
from truedraw.data.tables.read import Table

MAX_ITEMS = 200_000
_TINY = 32  # pixels a side, below which a network trained on photographs has little to see
_UNSUPPORTED = {".heic", ".heif", ".svg", ".cr2", ".nef", ".dng", ".arw"}
_NOT_PICTURES = {".pdf", ".ps", ".eps", ".h5", ".hdf", ".mpg", ".mpeg", ".bufr", ".grib"}


def from_folder(folder: Path, model: str | None) -> Items:
    suffixes = set(need("PIL.Image", "embed").registered_extensions()) - _NOT_PICTURES
    files: list[Path] = []
    others: list[Path] = []
    for file in _walk(folder):
        (files if file.suffix.lower() in suffixes | _UNSUPPORTED else others).append(file)
    if not files:
        raise ModelError(f"{folder} holds no images: give a folder of images, or a table file")
    model = model or IMAGE_MODEL
    X, failures = embed([folder / file for file in files], image_encoder(model), "images")
    failed = listed(f"{files[at]} ({why})" for at, why in failures.items())
    if len(failures) == len(files):
        raise ModelError(f"no image in {folder} can be read: {failed}")
    notes = [f"Using {counted(len(X), 'image')}, embedded by {model}"]
    if failures:
        notes.append(f"{counted(len(failures), 'unreadable image')} will get no cluster: {failed}")
    if others:
        notes.append(f"Skipped {counted(len(others), 'file')} of other types: {listed(others)}")
    table = pd.DataFrame({"file": [file.as_posix() for file in files]}, dtype=object)
    if any(file.parent.name for file in files):
        table["folder"] = pd.Series([file.parent.as_posix() for file in files], dtype=object)
    rows = np.delete(np.arange(len(files)), list(failures))
    name, images = folder.resolve().name, [folder.absolute() / files[at] for at in rows]
    if model != "pixels" and max(open_image(images[0], _TINY).size) < _TINY:
        notes.append("For images this small, --model pixels may need fewer answers")
    return Items(X, table, rows, "images", name, tuple(notes), used=(0,), images=images)


def _walk(folder: Path) -> list[Path]:
    """Every file below the folder that is not hidden, with 2.png before 10.png."""

    def refuse(error: OSError) -> None:
        raise ModelError(f"{error.filename}: {error.strerror}")

    files: list[Path] = []
    seen = set()
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        seen.add(os.path.realpath(parent))
        folders[:] = [
            name
            for name in sorted(folders)
            if not name.startswith((".", "__MACOSX"))
            and os.path.realpath(Path(parent, name)) not in seen
        ]
        files += [Path(parent, name).relative_to(folder) for name in names if name[0] != "."]
        if len(files) > MAX_ITEMS:
            raise ModelError(f"{folder} holds over {MAX_ITEMS:,} files: choose a smaller folder")
    return sorted(files, key=lambda f: (re.sub(r"\d+", lambda n: n[0].zfill(20), f.as_posix()), f))


def from_texts(name: str, table: Table, column: str, model: str | None) -> Items:
    names = list(table.cells.columns)
    at = find_column(names, column, name)
    texts = table.cells.iloc[:, at].astype(object).fillna("").map(lambda cell: str(cell).strip())
    rows, empty = np.flatnonzero(texts != ""), np.flatnonzero(texts == "")
    if not 0 < len(rows) <= MAX_ITEMS:
        raise ModelError(f"column {column!r} has {len(rows):,} texts: give 1 to {MAX_ITEMS:,}")
    model = model or TEXT_MODEL
    X, _ = embed(list(texts.iloc[rows]), text_encoder(model), "texts")
    notes = [*table.notes, f"Using the column {names[at]}, embedded by {model}"]
    if len(names) > 1:
        notes.append(f"Only shown: {listed(names[:at] + names[at + 1 :])}")
    if len(empty):
        without = counted(len(empty), "row")
        notes.append(f"{without} with no text will get no cluster: row {listed(empty + 1)}")
    return Items(
        X, table.cells, rows, "text", name, tuple(notes), used=(at,), separator=table.separator
    )
