"""Images, opened upright and in RGB."""

import base64
import io
import os
import warnings
from typing import Any

import numpy as np

from truedraw._extras import need


def open_image(source: Any, min_side: int) -> Any:
    """A PIL image from a path, an array or an image. A JPEG may be reduced down to `min_side`."""
    Image, ImageOps = need("PIL.Image", "embed"), need("PIL.ImageOps", "embed")
    if isinstance(source, str | os.PathLike):
        with warnings.catch_warnings(action="ignore"), Image.open(source) as opened:
            opened.draft("RGB", (min_side, min_side))
            image = ImageOps.exif_transpose(opened)
    else:
        image = source if isinstance(source, Image.Image) else Image.fromarray(_as_uint8(source))
    if image.mode[0] in "IF":  # 16 or 32 bits a pixel, which convert() would clip to white
        image = Image.fromarray(_as_uint8(image))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")


def _as_uint8(image: Any) -> Any:
    """The pixels as bytes. Those of any other type are stretched to the range 0 to 255."""
    pixels = np.asarray(image)
    if pixels.dtype == np.uint8:
        return pixels
    pixels = np.nan_to_num(pixels.astype(float))
    return ((pixels - pixels.min()) * 255 / (np.ptp(pixels) or 1)).round().astype(np.uint8)


def data_uri(source: Any, size: int) -> str:
    image = open_image(source, size)
    buffer = io.BytesIO()
    kind = "jpeg" if max(image.size) > size else "png"
    image.thumbnail((size, size))
    image.save(buffer, kind)
    return f"data:image/{kind};base64,{base64.b64encode(buffer.getvalue()).decode()}"
