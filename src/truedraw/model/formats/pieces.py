"""Iterate over a long text in pieces, checking the deadline before each.

One call on the whole text, such as `split` or a search, could outlast a time limit by itself.
"""

import re
from collections.abc import Iterator

from truedraw._limits import Limits

PIECE = 1 << 16  # characters

_REST_OF_WORD = re.compile(r"\S*+")


def pieces(text: str, limits: Limits) -> Iterator[str]:
    """The text in pieces of about PIECE characters, each of whole lines with their line ends."""
    start = 0
    while start < len(text):
        limits.check_time()
        stop = text.find("\n", start + PIECE) + 1 or len(text)
        yield text[start:stop]
        start = stop


def lines(text: str, limits: Limits) -> Iterator[str]:
    for piece in pieces(text, limits):
        found = piece.removesuffix("\n").split("\n")
        limits.check_time()  # one line may be the whole text
        yield from found


def word_pieces(text: str, limits: Limits) -> Iterator[str]:
    """The text in pieces of about PIECE characters, each of whole words."""
    start = 0
    while start < len(text):
        limits.check_time()
        rest_of_word = _REST_OF_WORD.match(text, start + PIECE)
        assert rest_of_word is not None
        yield text[start : rest_of_word.end()]
        start = rest_of_word.end()


def words(line: str, limits: Limits) -> Iterator[str]:
    if len(line) <= PIECE:
        return iter(line.split())
    return (word for piece in word_pieces(line, limits) for word in piece.split())


def has_line(text: str, first_word: str, limits: Limits) -> bool:
    """Whether some line starts with this word, in any letter case."""
    pattern = re.compile(rf"\n[^\S\n]*+(?i:{first_word})(?!\S)")
    return any(pattern.search(f"\n{piece}") for piece in pieces(text, limits))
