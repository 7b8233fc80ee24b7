"""Turn the two inputs of an audit into `Dataset`s: features, and a way to show each item.

The inputs are `Items` from `load_items`, DataFrames or arrays. The real set decides the features. A
*side* is either of the two sets, and a *spec* says how one column of a table became features.
"""

import base64
import io
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import numpy as np

from truedraw._errors import ModelError
from truedraw._text import excerpt, listed
from truedraw.cluster.table import as_table
from truedraw.data.features.spec import FeatureSpec, spans
from truedraw.data.items import Items, load_items, load_sets
from truedraw.data.tables.names import matching
from truedraw.model.core import Floats, Ints

if TYPE_CHECKING:
    from truedraw.data.source import Source
    from truedraw.data.tables.parsed import ParsedTable

_MIN_ITEMS, _MAX_ITEMS = 10, 200_000
_CHANNELS = (1, 3, 4)
_THUMBNAIL_SIDE = 96  # pixels
_SET_NAMES = ("real", "generated")
_GREY_SCALE_IMAGES = 1000  # whose pixels set the scale of grey
_BLACK_AND_WHITE = (0.01, 0.99)  # quantiles of their pixels


@dataclass(frozen=True, eq=False)
class Dataset:
    """One of the two sets. Item i has the features `X[i]`, and is row `rows[i]` of `cells`.

    A person counts rows from `first_number`. `picture` gives a row's image as a data URI. If there
    is a `table`, its columns are tested, except the `excluded` ones. `values` has the features of
    the `specs` in their own units.
    """

    X: Floats
    name: str
    cells: Any
    rows: Ints
    noun: str = "row"
    first_number: int = 0
    notes: tuple[str, ...] = ()
    picture: Callable[[int], str | None] | None = None
    table: "ParsedTable | None" = None
    excluded: Collection[int] = ()
    leading: tuple[str, ...] = ()  # the columns to show first
    specs: tuple[FeatureSpec, ...] = ()
    values: Floats = field(default_factory=lambda: np.empty((0, 0)))

    @property
    def columns(self) -> list[slice]:
        """The features of each column. Only a category has several."""
        return spans(self.specs) or [slice(at, at + 1) for at in range(self.X.shape[1])]

    def label(self, row: int) -> str:
        """What a person calls a row: its number, or an image's file."""
        is_file = self.noun == "image" and self.first_number
        return excerpt(self.cells.iat[row, 0], 60) if is_file else str(row + self.first_number)

    def named(self, rows: Ints) -> str:
        """A phrase for these rows, such as "rows 3, 7"."""
        return f"{self.noun}{'s' * (len(rows) > 1)} {listed(map(self.label, rows.tolist()))}"


def as_sets(real: Any, generated: Any) -> tuple[Dataset, Dataset]:
    """Both sets, checked, on the same features in the same order."""
    for source, name in zip((real, generated), _SET_NAMES, strict=True):
        if isinstance(source, str) or hasattr(source, "__fspath__"):
            raise ModelError(
                f"{name} must be an array or a DataFrame: `truedraw audit` reads files"
            )
    if hasattr(real, "columns") and isinstance(generated, Items) and generated.kind == "table":
        real = load_items(real, **generated.asked)  # or raw numbers would meet standardised ones
    if isinstance(real, Items) and (isinstance(generated, Items) or hasattr(generated, "columns")):
        is_alike = isinstance(generated, Items) and generated.encoder is real.encoder
        first, second = map(
            _from_items, (real, generated if is_alike else real.transform(generated))
        )
    elif hasattr(real, "columns") and hasattr(generated, "columns"):
        first, second = _from_frames(real, generated)
    else:
        first, second = _from_arrays(real, generated)
    _check_sizes(first.X, second.X)
    return first, second


def _check_sizes(*sets: Any) -> None:
    for items, name in zip(sets, _SET_NAMES, strict=True):
        if not _MIN_ITEMS <= len(items) <= _MAX_ITEMS:
            advice = ": audit a random sample of them" if len(items) > _MAX_ITEMS else ""
            raise ModelError(
                f"an audit takes {_MIN_ITEMS} to {_MAX_ITEMS:,} {name} items, "
                f"not {len(items):,}{advice}"
            )


def _from_items(items: Items) -> Dataset:
    side = Dataset(
        items.X, items.name, cells=items.table, rows=items.rows, first_number=1, notes=items.notes
    )
    if items.kind == "images":

        def picture(row: int) -> str | None:
            return items.thumbnail(int(np.searchsorted(items.rows, row)), _THUMBNAIL_SIDE)

        return replace(side, noun="image", picture=picture)
    table = items.source.parsed
    side = replace(side, table=table, specs=items.specs, values=items.values)
    if items.kind == "text":
        side = replace(side, leading=(table.names[items.used[0]],))
    return replace(side, excluded=_excluded(items))


def _excluded(items: Items) -> set[int]:
    """The positions of the columns that the user left out.

    They were named in the table that was loaded first. One from `transform` may lack some, or have
    them in other places.
    """
    first = items.source
    while first.earlier:
        first = first.earlier
    left_out = {first.parsed.names[at] for at in items.choice.excluded(first.parsed)}
    return {at for name in left_out for at in matching(items.source.parsed.names, name)}


def _from_frames(real: Any, generated: Any) -> tuple[Dataset, Dataset]:
    """The sets of two DataFrames: as given if they are all numbers with no gap, or else encoded."""
    from truedraw.data.source import ReadOptions, Source

    if odd := set(real.columns) ^ set(generated.columns):
        raise ModelError(f"only one of the two sets has the columns {sorted(odd, key=str)}")
    if list(real.columns) != list(generated.columns):
        if len(set(generated.columns)) < len(generated.columns):
            raise ModelError("the sets' columns differ in order, and names repeat: rename them")
        generated = generated[list(real.columns)]
    _check_sizes(real, generated)
    frames = real, generated
    sources = [
        Source.open(frame, ReadOptions(), name=f"the {name} table")
        for frame, name in zip(frames, _SET_NAMES, strict=True)
    ]
    with suppress(ModelError):  # raised by anything but numbers with no gap
        first, second = map(_as_given, map(as_table, frames), frames, _SET_NAMES, sources)
        return first, second
    first, second = (
        replace(_from_items(items), name=name, first_number=0, notes=())
        for items, name in zip(load_sets(sources), _SET_NAMES, strict=True)
    )
    return first, second


def _as_given(X: Floats, frame: Any, name: str, source: "Source") -> Dataset:
    """The set of a DataFrame whose numbers X are its features, with no scaling."""
    table = source.parsed
    specs = tuple(FeatureSpec(str(column), at, "number") for at, column in enumerate(frame.columns))
    rows = np.arange(len(X))
    return Dataset(X, name, cells=table.table.cells, rows=rows, table=table, specs=specs, values=X)


def _from_arrays(real: Any, generated: Any) -> tuple[Dataset, Dataset]:
    (first, shape), (second, other_shape) = map(_array, (real, generated), _SET_NAMES)
    if first.X.shape[1] != second.X.shape[1]:
        raise ModelError(
            f"a real item has {first.X.shape[1]} features and a generated one "
            f"{second.X.shape[1]}: describe both in the same way"
        )
    if not shape:
        return first, second
    if not find_spec("PIL"):
        return replace(first, notes=("To see the items as pictures: pip install pillow",)), second
    if other_shape not in ((), shape):
        raise ModelError(f"a real image has the shape {shape} and a generated one {other_shape}")
    # One scale of grey, so that a copy looks like its source.
    black, white = np.quantile(first.X[:_GREY_SCALE_IMAGES], _BLACK_AND_WHITE)
    greys = (black, white if white > black else first.X.max())

    def pictured(side: Dataset) -> Dataset:
        return replace(side, noun="image", picture=lambda row: _png(side.X[row], shape, greys))

    return pictured(first), pictured(second)


def _array(source: Any, name: str) -> tuple[Dataset, tuple[int, ...]]:
    """An array as a set, and the shape of one item if the items are images, or else ()."""
    import pandas as pd

    if isinstance(source, Items):
        source = source.X
    if isinstance(source, list | tuple) and source and len(getattr(source[0], "shape", ())) > 1:
        if len({np.shape(image) for image in source}) > 1:
            raise ModelError(f"the {name} images differ in shape: resize them to one")
        source = np.array(source)
    shape = tuple(getattr(source, "shape", ()))
    if len(shape) == 4 and shape[1] in _CHANNELS and shape[3] not in _CHANNELS:
        source = np.moveaxis(np.asarray(source), 1, 3)  # the channels go last
        shape = source.shape
    if len(shape) > 2:
        source = np.reshape(source, (shape[0], np.prod(shape[1:])))
    try:
        X = as_table(source)
    except ModelError as error:
        raise ModelError(f"in the {name} set, {error}") from None
    cells = pd.DataFrame(X, columns=[""] * X.shape[1], copy=False)
    side = Dataset(X, name, cells=cells, rows=np.arange(len(X)), noun="item")
    are_images = len(shape) == 3 or (len(shape) == 4 and shape[3] in _CHANNELS)
    if not are_images:
        return side, ()
    return side, shape[1:3] if shape[3:] == (1,) else shape[1:]


def _png(pixels: Floats, shape: tuple[int, ...], greys: tuple[float, float]) -> str:
    from PIL import Image

    image = Image.fromarray(np.interp(pixels, greys, (0, 255)).reshape(shape).astype(np.uint8))
    image.thumbnail((_THUMBNAIL_SIDE, _THUMBNAIL_SIDE))
    image.save(png := io.BytesIO(), "PNG")
    return f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
