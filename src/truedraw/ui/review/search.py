"""Find the rows that hold a word, a phrase or a part of a word.

It is plain text, not a pattern. Both sides are *folded*, so letter case and accents do not count.
"""

import re
import unicodedata
from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from truedraw._errors import ModelError
from truedraw._text import counted, excerpt
from truedraw.data.items import Items
from truedraw.model.core import Ints

# Accents, the optional vowels of Hebrew and Arabic, and soft hyphens. Other marks make new letters.
_ACCENTS = re.compile("[\u00ad\u0300-\u036f\u05b0-\u05bc\u064b-\u0652]")
# What Unicode does not take apart, and a keyboard may lack.
_PLAIN = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe", "’": "'"}
)
_MAX_QUOTED_LENGTH = 30  # of the word, in a title


def folded(text: str) -> str:
    """The text in lower case, without accents, and with single spaces."""
    if not text.isascii():
        apart = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", text).casefold())
        text = unicodedata.normalize("NFC", _ACCENTS.sub("", apart).translate(_PLAIN))
    return " ".join(text.lower().split())


@dataclass(frozen=True, eq=False)
class SearchResult:
    """The `rows` of X that hold the word, and the `columns` of the table that it stands in."""

    word: str
    rows: Ints
    columns: list[int]

    @property
    def title(self) -> str:
        verb = "matches" if len(self.rows) == 1 else "match"
        return f'{counted(len(self.rows), "row")} {verb} "{excerpt(self.word, _MAX_QUOTED_LENGTH)}"'

    def excerpt_around(self, text: str, width: int) -> str:
        """An excerpt that has the word in it, if the text has."""
        text = " ".join(text.split())
        word = folded(self.word)
        at = folded(text).find(word)
        if at < 0 or len(text) <= width or at + len(word) < width:
            return excerpt(text, width)
        lead = max(0, width - len(word) - 2) // 3
        # Folding can change a text's length, so this maps the position back to the original.
        start = bisect_left(range(len(text)), at - lead, key=lambda end: len(folded(text[:end])))
        return excerpt(f"…{text[start:]}", width)


class TextSearch:
    """Searches every column but measurements, which hold no words and may be hundreds to a row."""

    def __init__(self, items: Items) -> None:
        self._items = items

    def __call__(self, word: str) -> SearchResult:
        wanted = folded(word)
        if not wanted:
            raise ModelError("give a word to look for")
        matches = np.zeros(len(self._items), dtype=bool)
        columns = []
        for at, (codes, texts) in self._index.items():
            if (holds := np.array([wanted in text for text in texts])).any():
                matches |= holds[codes]
                columns.append(at)
        found = SearchResult(" ".join(word.split()), np.flatnonzero(matches), columns)
        if not columns:
            has_digits = any(map(str.isdigit, wanted))
            raise ModelError(
                found.title + (": measurements are not searched" if has_digits else "")
            )
        return found

    @cached_property
    def _index(self) -> dict[int, tuple[Ints, list[str]]]:
        """For each column, the code of each row's text, and the distinct texts, folded."""
        items = self._items
        features = zip(items.used, items.specs, strict=False)
        measured = {at for at, spec in features if spec.kind in ("number", "amount")}
        index = {}
        for at, kind in enumerate(items.table.dtypes):
            if at not in measured and not pd.api.types.is_float_dtype(kind):
                cells = items.table.iloc[items.rows, at]
                codes, texts = pd.factorize(cells.astype(str).where(cells.notna(), ""))
                index[at] = codes, [folded(text) for text in texts.tolist()]
        return index
