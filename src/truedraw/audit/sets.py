"""The two sets of items: their features, and how to show one to a person."""

import base64
import io
from dataclasses import dataclass, replace
from importlib.util import find_spec
from typing import Any, Protocol, runtime_checkable

import numpy as np

from truedraw._errors import ModelError
from truedraw.cluster.table import as_table
from truedraw.model.core import Floats

_FEWEST, _MOST = 10, 200_000
_CHANNELS = (1, 3, 4)


@runtime_checkable
class Shown(Protocol):
    """Items with features `X`. `values` has the named `features` in their own units."""

    @property
    def X(self) -> Floats: ...
    @property
    def name(self) -> str: ...
    @property
    def notes(self) -> tuple[str, ...]: ...
    @property
    def features(self) -> tuple[str, ...]: ...
    @property
    def values(self) -> Floats: ...
    def number(self, i: int) -> int: ...
    def caption(self, i: int, width: int = ...) -> str: ...
    def thumbnail(self, i: int, size: int = ...) -> str | None: ...


@dataclass(frozen=True, eq=False)
class _Rows:
    """An array or a DataFrame. `picture` is a row's shape if it is an image, black to `white`."""

    X: Floats
    name: str
    features: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    picture: tuple[int, ...] = ()
    black: float = 0
    white: float = 1

    @property
    def values(self) -> Floats:
        return self.X

    def number(self, i: int) -> int:
        return i

    def caption(self, i: int, width: int = 200) -> str:
        cells = [f"{value:.4g}" for value in self.X[i, :width]]
        if self.features:
            cells = [f"{name}: {cell}" for name, cell in zip(self.features, cells, strict=False)]
        line = ", ".join(cells)
        return line if len(line) <= width else line[: width - 1] + "…"

    def thumbnail(self, i: int, size: int = 64) -> str | None:
        if not self.picture:
            return None
        from PIL import Image

        pixels = np.interp(self.X[i], (self.black, self.white), (0, 255)).reshape(self.picture)
        image, png = Image.fromarray(pixels.astype(np.uint8)), io.BytesIO()
        image.thumbnail((size, size))
        image.save(png, "PNG")
        return f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"


def as_sets(real: Any, generated: Any) -> tuple[Shown, Shown]:
    """Both sets, checked, on the same features in the same order."""
    if hasattr(real, "columns") and hasattr(generated, "columns"):
        if odd := set(real.columns) ^ set(generated.columns):
            raise ModelError(f"only one of the two sets has the columns {sorted(odd, key=str)}")
        if list(real.columns) != list(generated.columns):
            if len(set(generated.columns)) < len(generated.columns):
                raise ModelError("the sets' columns differ in order, and names repeat: rename them")
            generated = generated[list(real.columns)]
    first, second = _shown(real, "real"), _shown(generated, "generated")
    if first.X.shape[1] != second.X.shape[1]:
        raise ModelError(
            f"a real item has {first.X.shape[1]} features and a generated one "
            f"{second.X.shape[1]}: describe both in the same way"
        )
    for items, which in ((first, "real"), (second, "generated")):
        if not _FEWEST <= len(items.X) <= _MOST:
            advice = ": audit a random sample of them" if len(items.X) > _MOST else ""
            raise ModelError(
                f"an audit takes {_FEWEST} to {_MOST:,} {which} items, not {len(items.X):,}{advice}"
            )
    if isinstance(first, _Rows) and isinstance(second, _Rows) and first.picture:
        if second.picture not in ((), first.picture):
            raise ModelError(
                f"a real image has the shape {first.picture} and a generated one {second.picture}"
            )
        # One scale of grey, so that a copy looks like its source.
        second = replace(second, picture=first.picture, black=first.black, white=first.white)
    return first, second


def _shown(source: Any, name: str) -> Shown:
    if isinstance(source, Shown):
        return source
    if isinstance(source, str) or hasattr(source, "__fspath__"):
        raise ModelError(f"{name} must be an array or a DataFrame: `truedraw audit` reads files")
    if isinstance(source, list | tuple) and source and len(getattr(source[0], "shape", ())) > 1:
        if len({np.shape(image) for image in source}) > 1:
            raise ModelError(f"the {name} images differ in shape: resize them to one")
        source = np.array(source)
    shape = tuple(getattr(source, "shape", ()))
    if len(shape) == 4 and shape[1] in _CHANNELS and shape[3] not in _CHANNELS:
        shape = (source := np.moveaxis(np.asarray(source), 1, 3)).shape
    if len(shape) > 2:
        source = np.reshape(source, (shape[0], np.prod(shape[1:])))
    try:
        X = as_table(source)
    except ModelError as error:
        raise ModelError(f"in the {name} set, {error}") from None
    if len(shape) != 3 and not (len(shape) == 4 and shape[3] in _CHANNELS):
        return _Rows(X, name, tuple(map(str, getattr(source, "columns", ()))))
    if not find_spec("PIL"):
        return _Rows(X, name, notes=("To see the items as pictures: pip install pillow",))
    picture = shape[1:3] if shape[3:] == (1,) else shape[1:]
    black, white = np.quantile(X[:1000], (0.01, 0.99))
    return _Rows(X, name, picture=picture, black=black, white=white if white > black else X.max())
