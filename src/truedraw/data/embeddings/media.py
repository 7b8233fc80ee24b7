"""The encoders that embed a folder of images, or a column of texts, by a pretrained model.

An encoder's *recipe* is the JSON from which a journal can make it again.
"""

import os
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from truedraw._errors import ModelError
from truedraw._extras import need
from truedraw._text import counted, listed
from truedraw.data.embeddings.cache import Embedder, embed
from truedraw.data.embeddings.images import image_embedder
from truedraw.data.embeddings.texts import text_embedder
from truedraw.data.encoded import Encoded, Recipe
from truedraw.data.pictures import open_image
from truedraw.data.source import Source
from truedraw.data.tables.names import find_column

MAX_ITEMS = 200_000
_MIN_USEFUL_SIDE = 32  # pixels: in fewer, a network trained on photographs has little to see
_UNSUPPORTED = {".heic", ".heif", ".svg", ".cr2", ".nef", ".dng", ".arw"}
_NOT_PICTURES = {".pdf", ".ps", ".eps", ".h5", ".hdf", ".mpg", ".mpeg", ".bufr", ".grib"}


@dataclass(frozen=True)
class FolderEncoder:
    """The `FeatureEncoder` for a folder of images. Unreadable ones are left out, with a note."""

    model: str

    @property
    def recipe(self) -> Recipe:
        return {"kind": "images", "model": self.model}

    def embedder(self) -> Embedder:
        return image_embedder(self.model)

    def encode(self, source: Source) -> Encoded:
        return _from_folder(source.folder, self)


@dataclass(frozen=True)
class TextEncoder:
    """The `FeatureEncoder` for one column of texts. Rows with no text are left out."""

    column: str
    model: str

    @property
    def recipe(self) -> Recipe:
        return {"kind": "text", "column": self.column, "model": self.model}

    def embedder(self) -> Embedder:
        return text_embedder(self.model)

    def encode(self, source: Source) -> Encoded:
        return _from_texts(source, self)


def _from_folder(folder: Path, encoder: FolderEncoder) -> Encoded:
    model = encoder.model
    suffixes = set(need("PIL.Image", "embed").registered_extensions()) - _NOT_PICTURES
    files: list[Path] = []
    others: list[Path] = []
    for file in _walk(folder):
        (files if file.suffix.lower() in suffixes | _UNSUPPORTED else others).append(file)
    if not files:
        raise ModelError(f"{folder} holds no images: give a folder of images, or a table file")
    X, failures = embed([folder / file for file in files], encoder.embedder(), "images")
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
    name = folder.resolve().name
    images = [folder.absolute() / files[at] for at in rows]
    if model != "pixels" and max(open_image(images[0], _MIN_USEFUL_SIDE).size) < _MIN_USEFUL_SIDE:
        notes.append("For images this small, --model pixels may need fewer answers")
    return Encoded(
        X, table, rows, kind="images", name=name, notes=tuple(notes), used=(0,), images=images
    )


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
    return sorted(files, key=_natural_order)


def _natural_order(file: Path) -> tuple[str, Path]:
    """A sort key in which numbers compare by value, since they are padded with zeros."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), file.as_posix()), file


def _from_texts(source: Source, encoder: TextEncoder) -> Encoded:
    column, model = encoder.column, encoder.model
    name = source.name
    table = source.table
    names = list(table.cells.columns)
    at = find_column(names, column, name)
    texts = table.cells.iloc[:, at].astype(object).fillna("").map(lambda cell: str(cell).strip())
    rows = np.flatnonzero(texts != "")
    empty = np.flatnonzero(texts == "")
    if not 0 < len(rows) <= MAX_ITEMS:
        raise ModelError(f"column {column!r} has {len(rows):,} texts: give 1 to {MAX_ITEMS:,}")
    X, _ = embed(list(texts.iloc[rows]), encoder.embedder(), "texts")
    notes = [*table.notes, f"Using the column {names[at]}, embedded by {model}"]
    if len(names) > 1:
        notes.append(f"Only shown: {listed(names[:at] + names[at + 1 :])}")
    if len(empty):
        without = counted(len(empty), "row")
        notes.append(f"{without} with no text will get no cluster: row {listed(empty + 1)}")
    return Encoded(
        X,
        table.cells,
        rows,
        kind="text",
        name=name,
        notes=tuple(notes),
        used=(at,),
        separator=table.separator,
    )
