"""The image of a row, or an error that says which is at fault."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from truedraw._errors import ModelError
from truedraw.data.items import Items
from truedraw.data.pictures import open_image


class PictureError(ModelError):
    """One image cannot be shown."""


def check_present(items: Items) -> None:
    """Raise if an image file is missing. None is opened: there may be a hundred thousand."""
    missing = [
        row
        for row, image in enumerate(items.images)
        if image is None or (_is_path(image) and not os.path.isfile(image))
    ]
    if missing:
        first = missing[0]
        raise ModelError(
            f"{len(missing):,} of the {len(items):,} images cannot be found. The first is that of "
            f"row {items.number(first)}: {items.images[first]}. Paths start from {os.getcwd()}"
        )


def picture(items: Items, row: int, size: int) -> Any:
    with _blaming(items, row):
        return open_image(items.images[row], size)


def thumbnail(items: Items, row: int, size: int) -> str | None:
    with _blaming(items, row):
        return items.thumbnail(row, size)


@contextmanager
def _blaming(items: Items, row: int) -> Iterator[None]:
    try:
        yield
    except ModelError:  # Pillow is not installed
        raise
    except (OSError, TypeError, ValueError, IndexError) as error:
        image = items.images[row]
        source = f", {image}" if _is_path(image) else ""
        cause = getattr(error, "strerror", None) or "it is no image that Pillow can read"
        message = f"cannot show the image of row {items.number(row)}{source}: {cause}"
        raise PictureError(message) from None


def _is_path(image: object) -> bool:
    return isinstance(image, str | os.PathLike)
