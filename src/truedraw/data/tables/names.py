"""Names of columns and of categories, matched whatever their letter case and spacing."""

import re
import unicodedata
from collections.abc import Sequence

from truedraw._errors import ModelError
from truedraw._text import listed


def find_column(names: Sequence[str], wanted: object, source: str) -> int:
    """The position of the one column of that name."""
    found = matching(names, str(wanted))
    if len(found) > 1:
        raise ModelError(f"{source} has {len(found)} columns named {wanted!r}: rename one")
    if not found:
        raise ModelError(f"{source} has no column {wanted!r}. It has {listed(names, 20)}")
    return found[0]


def find_columns(names: Sequence[str], wanted: Sequence[str], source: str) -> list[int]:
    """Each entry of `wanted` is a name, or several between commas."""
    parts = [
        part
        for entry in ([wanted] if isinstance(wanted, str) else map(str, wanted))
        for part in ([entry] if entry in names else entry.split(","))
    ]
    return list(dict.fromkeys(find_column(names, part, source) for part in parts))


def matching(names: Sequence[str], wanted: str) -> list[int]:
    """The columns of exactly that name, or else those that differ in case, spaces or `_`."""
    exact = [at for at, name in enumerate(names) if name == wanted]
    return exact or [at for at, name in enumerate(names) if bare(name) == bare(wanted)]


def bare(name: str) -> str:
    """A name without its letter case, spaces and underscores."""
    return re.sub(r"[ _]", "", plain(name))


def plain(text: str) -> str:
    """The one spelling of "New York", "NEW YORK" and " new  york"."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())
