"""The words and short phrases that tell one cluster of texts from the others.

They are more common in the cluster than in the whole table. Stop words are left out for English
only, and a script that puts no spaces between words gets few phrases or none.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from math import log

import numpy as np

from truedraw.model.core import Ints

_KEYWORDS = 5
_LONGEST_PHRASE = 3  # words
# Shares from this many texts are within a few points of the truth, whatever the table's size.
_TEXTS_OF_CLUSTER = 300
_TEXTS_OF_TABLE = 3000
_CHARACTERS = 1200  # about what the default model reads of a text
_STEM = 6  # letters: "activate" and "activation" are one word, "transfer" and "transaction" two
_PHRASE_SHARE = 0.6  # a phrase stands in for a word if it is in this share of the word's texts

# English words with no topic of their own. scikit-learn's list will not do: it holds "top",
# "back", "amount", "bill" and "name". In other languages such words are left to the score.
_FUNCTION_WORDS = frozenset(
    """a about after all also am an and any are as at be because been before being but by can
    cannot could did do does doing for from get got had has have having he her here him his how i
    if into is it its just may me might must my no not of on or our please she should so some than
    that the their them then there these they this those to too us very was we were what when where
    which while who why will with would you your
    arent cant couldnt didnt doesnt dont hasnt havent im isnt ive wasnt wont wouldnt
    he's here's how's it's let's she's that's there's what's where's who's why's""".split()  # noqa: SIM905
)
_CONTRACTIONS = ("n't", "'m", "'re", "'ve", "'ll", "'d")
_PARTICLES = frozenset({"up", "down", "in", "out", "off"})  # they end a phrase, as in "top up"

Phrase = tuple[str, ...]


class Keywords:
    def __init__(self, texts: Sequence[object]) -> None:
        self._texts = texts

    def __call__(self, rows: Ints) -> list[str]:
        """The most telling first. No two share a word."""
        read = _thinned(rows, _TEXTS_OF_CLUSTER)
        counts = self._count(read)
        part = len(rows) / len(self._texts)
        scores = {}
        for phrase, count in counts.items():
            inside = count / len(read)
            overall = max(self._shares.get(phrase, 0), inside * part)
            if count > 1 and inside > overall:
                scores[phrase] = inside * log(inside / overall)  # its term of the KL divergence
        ranked = sorted(scores, key=lambda phrase: (-scores[phrase], phrase))
        chosen: list[str] = []
        taken: set[str] = set()
        for phrase in ranked:
            if len(chosen) == _KEYWORDS:
                break
            if taken.isdisjoint(_stems(phrase)):
                free = [other for other in ranked if taken.isdisjoint(_stems(other))]
                whole = _completed(phrase, free, counts)
                chosen.append(" ".join(whole))
                taken |= _stems(whole)
        return chosen

    @cached_property
    def _shares(self) -> dict[Phrase, float]:
        read = _thinned(np.arange(len(self._texts)), _TEXTS_OF_TABLE)
        return {phrase: count / len(read) for phrase, count in self._count(read).items()}

    def _count(self, rows: Ints) -> Counter[Phrase]:
        """In how many of these texts each phrase stands."""
        return Counter(phrase for row in rows for phrase in set(_phrases(str(self._texts[row]))))


def _thinned(rows: Ints, most: int) -> Ints:
    return np.random.default_rng(0).permutation(rows)[:most]


def _stems(phrase: Phrase) -> set[str]:
    return {word.removesuffix("s")[:_STEM] for word in phrase if _has_substance(word)}


def _completed(part: Phrase, phrases: list[Phrase], counts: Counter[Phrase]) -> Phrase:
    """The longest phrase in which `part` usually stands: "top up" for "top"."""
    usual = [p for p in phrases if counts[p] >= _PHRASE_SHARE * counts[part] and {*part} <= {*p}]
    return max(usual, key=len)


def _phrases(text: str) -> Iterator[Phrase]:
    """Each short run of words that begins with a word of substance or "not", and ends with one."""
    for words in _clauses(text):
        for start, first in enumerate(words):
            if not _has_substance(first) and first != "not":
                continue
            for end in range(start, min(start + _LONGEST_PHRASE, len(words))):
                phrasal = end == start + 1 and words[end] in _PARTICLES and first != "not"
                if phrasal or _has_substance(words[end]):
                    yield tuple(words[start : end + 1])


def _clauses(text: str) -> Iterator[list[str]]:
    """The words between marks of punctuation. An apostrophe stays within its word."""
    plain = unicodedata.normalize("NFKC", text[:_CHARACTERS]).lower().replace("’", "'")
    plain = re.sub(r"(?<!\w)'|'(?!\w)", " ", plain)  # used as quotation marks
    spaced = "".join(map(_word_character, plain))
    return (clause.split() for clause in spaced.split("."))


@cache
def _word_character(character: str) -> str:
    """Itself within a word, a space between words, and a full stop between clauses."""
    if character == "'" or unicodedata.category(character)[0] in "LMN":
        return character
    return " " if character.isspace() or character == "-" else "."


def _has_substance(word: str) -> bool:
    empty = word in _FUNCTION_WORDS or word in _PARTICLES or word.endswith(_CONTRACTIONS)
    return not empty and len(word) > 1 and not word.isdigit()
