"""Large arrays of whole numbers as short texts, for a journal's lines."""

import base64
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray


def pack(values: NDArray[Any], width: int) -> str:
    """The lowest `width` bytes of each number, column by column, deflated and in Base64."""
    flat = np.ascontiguousarray(values.T, dtype="<u8").reshape(-1, 1)
    return base64.b64encode(zlib.compress(flat.view(np.uint8)[:, :width].tobytes())).decode()


def unpack(text: str, width: int) -> NDArray[np.uint64]:
    """The numbers that `pack` wrote, as a flat array, column after column."""
    try:
        stored = np.frombuffer(zlib.decompress(base64.b64decode(text)), dtype=np.uint8)
    except zlib.error:
        raise ValueError("its packed numbers are damaged") from None
    padded = np.pad(stored.reshape(-1, width), [(0, 0), (0, 8 - width)])
    return padded.view("<u8").ravel().astype(np.uint64)
