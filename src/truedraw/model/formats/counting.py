"""The projection and weight lines that model counters add to CNF and OPB files."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

from truedraw.model.formats.builder import Builder, Literal
from truedraw.model.formats.tokens import error, expected, integer, weight

_LARGEST_DIVISOR = 10**39  # `integer` reads 40 digits

# The literal that a word on a line stands for. Raises if it stands for none.
LiteralOf = Callable[[str, int], Literal]


@dataclass(frozen=True)
class _Weight:
    value: float
    line: int
    is_probability: bool  # by the line's form, whatever its value


@dataclass
class CountingLines:
    """Each line's number and words. They are read last, since they may precede the header."""

    shown: list[tuple[int, list[str]]] = field(default_factory=list)
    weights: list[tuple[int, list[str]]] = field(default_factory=list)

    def projection(self, literal_of: LiteralOf) -> list[int] | None:
        """The sampled columns, or None if no line lists any. `show 0` gives an empty list."""
        if not self.shown:
            return None
        columns: set[int] = set()
        for line, words in self.shown:
            if words[-1:] != ["0"]:
                raise error(line, "the list of sampled variables does not end in 0")
            for word in words[:-1]:
                literal = literal_of(word, line)
                if literal < 0:
                    raise expected(line, "a variable with no sign", word)
                columns.add(literal - 1)
        return sorted(columns)

    def weigh(self, builder: Builder, literal_of: LiteralOf, cachet: bool = False) -> None:
        """With `cachet`, a line with no closing 0 holds a probability, or -1 for no weight."""
        given: dict[Literal, _Weight] = {}
        for line, words in self.weights:
            if len(words) < 2 or words[2:] not in ([], ["0"]):
                raise expected(line, "a literal and its weight", " ".join(words))
            literal = literal_of(words[0], line)
            is_probability = cachet and len(words) == 2
            if is_probability and words[1].rstrip("0").rstrip(".") == "-1":
                continue
            new = _Weight(_fraction(words[1], line), line, is_probability)
            if given.setdefault(literal, new).value != new.value:
                raise error(line, f"literal {words[0]} has two different weights")
        for literal, stated in given.items():
            _apply(builder, literal, stated.value, stated.line)
            if -literal in given:
                continue
            # Tools agree on 1 − w only where w is plainly a probability.
            if stated.value > 1 or (stated.value == 1 and not stated.is_probability):
                raise error(stated.line, "give the weight of the opposite literal too")
            _apply(builder, -literal, 1 - stated.value, stated.line)


def _fraction(word: str, line: int) -> float:
    top, slash, bottom = word.partition("/")
    divisor = integer(bottom, line, "a divisor", 1, _LARGEST_DIVISOR) if slash else 1
    numerator = weight(top, line)
    if numerator and not numerator / divisor:
        raise expected(line, "a weight that a float can hold", word)
    return numerator / divisor


def _apply(builder: Builder, literal: Literal, mass: float, line: int) -> None:
    if mass:
        builder.log_weight[literal] += math.log(mass)
    else:
        builder.clause(f"line {line}", [-literal])
