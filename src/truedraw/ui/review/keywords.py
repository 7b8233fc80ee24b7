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

_MAX_KEYWORDS = 5
_MAX_PHRASE_WORDS = 3
# Shares from this many texts are within a few points of the truth, whatever the table's size.
_TEXTS_OF_CLUSTER = 300
_TEXTS_OF_TABLE = 3000
_MAX_CHARACTERS = 1200  # about what the default model reads of a text
_STEM_LENGTH = 6  # "activate" and "activation" are one word, "transfer" and "transaction" two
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
    """Ranks a cluster's phrases by their terms in its KL divergence from all the `texts`."""

    def __init__(self, texts: Sequence[object]) -> None:
        self._texts = texts

    def __call__(self, rows: Ints) -> list[str]:
        """The keywords of these rows, the most telling first. No two share a word."""
        sample = _random_sample(rows, _TEXTS_OF_CLUSTER)
        counts = self._count(sample)
        cluster_share = len(rows) / len(self._texts)
        scores = {}
        for phrase, count in counts.items():
            inside = count / len(sample)
            # The table's sample may miss the phrase, but the cluster's own texts give a floor.
            overall = max(self._overall_shares.get(phrase, 0), inside * cluster_share)
            if count > 1 and inside > overall:
                scores[phrase] = inside * log(inside / overall)  # its term of the KL divergence
        ranked = sorted(scores, key=lambda phrase: (-scores[phrase], phrase))
        chosen: list[str] = []
        used_stems: set[str] = set()
        for phrase in ranked:
            if len(chosen) == _MAX_KEYWORDS:
                break
            if used_stems.isdisjoint(_stems(phrase)):
                free = [other for other in ranked if used_stems.isdisjoint(_stems(other))]
                whole = _completed(phrase, free, counts)
                chosen.append(" ".join(whole))
                used_stems |= _stems(whole)
        return chosen

    @cached_property
    def _overall_shares(self) -> dict[Phrase, float]:
        sample = _random_sample(np.arange(len(self._texts)), _TEXTS_OF_TABLE)
        return {phrase: count / len(sample) for phrase, count in self._count(sample).items()}

    def _count(self, rows: Ints) -> Counter[Phrase]:
        """In how many of these texts each phrase stands."""
        return Counter(phrase for row in rows for phrase in set(_phrases(str(self._texts[row]))))


def _random_sample(rows: Ints, max_rows: int) -> Ints:
    return np.random.default_rng(0).permutation(rows)[:max_rows]


def _stems(phrase: Phrase) -> set[str]:
    return {word.removesuffix("s")[:_STEM_LENGTH] for word in phrase if _is_content_word(word)}


def _completed(fragment: Phrase, phrases: list[Phrase], counts: Counter[Phrase]) -> Phrase:
    """The longest phrase in which `fragment` usually stands: "top up" for "top"."""
    usual = [
        p for p in phrases if counts[p] >= _PHRASE_SHARE * counts[fragment] and {*fragment} <= {*p}
    ]
    return max(usual, key=len)


def _phrases(text: str) -> Iterator[Phrase]:
    """Each short run of words from a content word or "not" to a content word or a particle."""
    for words in _clauses(text):
        for start, first in enumerate(words):
            if not _is_content_word(first) and first != "not":
                continue
            for end in range(start, min(start + _MAX_PHRASE_WORDS, len(words))):
                phrasal = end == start + 1 and words[end] in _PARTICLES and first != "not"
                if phrasal or _is_content_word(words[end]):
                    yield tuple(words[start : end + 1])


def _clauses(text: str) -> Iterator[list[str]]:
    """The words between marks of punctuation. An apostrophe stays within its word."""
    plain = unicodedata.normalize("NFKC", text[:_MAX_CHARACTERS]).lower().replace("’", "'")
    plain = re.sub(r"(?<!\w)'|'(?!\w)", " ", plain)  # used as quotation marks
    spaced = "".join(map(_word_character, plain))
    return (clause.split() for clause in spaced.split("."))


@cache
def _word_character(character: str) -> str:
    """Itself within a word, a space between words, and a full stop between clauses."""
    if character == "'" or unicodedata.category(character)[0] in "LMN":
        return character
    return " " if character.isspace() or character == "-" else "."


def _is_content_word(word: str) -> bool:
    empty = word in _FUNCTION_WORDS or word in _PARTICLES or word.endswith(_CONTRACTIONS)
    return not empty and len(word) > 1 and not word.isdigit()
