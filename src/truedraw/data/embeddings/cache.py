"""Embed texts or image files with a progress bar, and cache the vectors in SQLite.

The key is a SHA-256 digest of the embedder's identity and the item's content.
"""

import hashlib
import os
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from platformdirs import user_cache_path
from tqdm.auto import tqdm

from truedraw._arrays import Floats
from truedraw._errors import ModelError

_LOCK_SECONDS = 60  # to wait for another process that is writing


@dataclass(frozen=True)
class Embedder:
    """`prepare` turns an item into the input of `run`, which returns its vector.

    `identity` changes whenever the vectors would. If `prepare` fails, only that item is left out.
    """

    identity: str
    prepare: Callable[[Any], Any]
    run: Callable[[Any], Any]


def embed(
    things: Sequence[Path] | Sequence[str], embedder: Embedder, noun: str
) -> tuple[Floats, dict[int, str]]:
    """The vectors of the things that can be read, and why each of the others cannot.

    Each goes through the model alone, so that its vector does not depend on its neighbours.
    """
    vectors = []
    failures = {}
    folder = Path(os.environ.get("TRUEDRAW_CACHE") or user_cache_path("truedraw"))
    path = folder / "embeddings.sqlite"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path, timeout=_LOCK_SECONDS, isolation_level=None)) as cache:
            cache.execute("PRAGMA synchronous = OFF")
            cache.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
            for at, thing in enumerate(_progress(things, noun)):
                try:
                    key = _key(embedder.identity, thing)
                    found = cache.execute("SELECT vector FROM vectors WHERE key = ?", [key])
                    stored = found.fetchone()
                    prepared = None if stored else embedder.prepare(thing)
                except (ModelError, sqlite3.Error):
                    raise
                except Exception as error:  # image decoders raise errors of every type
                    failures[at] = _reason(error)
                    continue
                if not stored:
                    stored = [np.asarray(embedder.run(prepared), dtype="<f4").tobytes()]
                    cache.execute("INSERT OR REPLACE INTO vectors VALUES (?, ?)", [key, *stored])
                vectors.append(np.frombuffer(stored[0], dtype="<f4"))
    except (sqlite3.Error, OSError) as error:
        raise ModelError(
            f"cannot use the cache {path} ({error}): delete it, or set TRUEDRAW_CACHE to a folder"
        ) from None
    return np.array(vectors, dtype=float), failures


def _progress(things: Sequence[Any], noun: str) -> Any:
    return tqdm(things, f"Embedding {noun}", unit="", delay=1, leave=False, disable=None)


def _key(identity: str, thing: Path | str) -> bytes:
    digest = hashlib.sha256(identity.encode() + b"\0")
    if isinstance(thing, str):
        digest.update(thing.encode(errors="replace"))
        return digest.digest()
    if not thing.is_file():
        raise OSError("not a regular file")
    with thing.open("rb") as stream:
        return hashlib.file_digest(stream, lambda: digest).digest()


def _reason(error: Exception) -> str:
    if type(error).__name__ == "UnidentifiedImageError":
        return "not in a known format"
    return getattr(error, "strerror", None) or str(error)
