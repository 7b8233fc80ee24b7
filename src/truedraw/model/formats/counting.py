"""The projection and weight lines that model counters add to CNF and OPB files.

A projection line lists variables to sample, as in `c p show 1 2 0`. A weight line gives the weight
of a literal, as in `c p weight -1 0.3 0`.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

from truedraw._limits import Limits
from truedraw.model.formats.builder import FormulaBuilder, Literal
from truedraw.model.formats.pieces import words
from truedraw.model.formats.tokens import error, expected, integer, weight

_MAX_DIVISOR = 10**39  # `integer` reads 40 digits

# The literal that a word on a line stands for. Raises if it stands for none.
LiteralOf = Callable[[str, int], Literal]


@dataclass(frozen=True)
class _Weight:
    value: float
    line: int
    is_probability: bool  # by the line's form, whatever its value


@dataclass
class CountingLines:
    """The line number and text of each projection line and each weight line.

    They are parsed last, since they may precede the header.
    """

    limits: Limits
    projections: list[tuple[int, str]] = field(default_factory=list)
    weights: list[tuple[int, str]] = field(default_factory=list)

    def projection(self, literal_of: LiteralOf) -> list[int] | None:
        """The sampled columns, or None if no line lists any. `show 0` gives an empty list."""
        if not self.projections:
            return None
        columns: set[int] = set()
        for line, text in self.limits.checked(self.projections):
            if text.rsplit(maxsplit=1)[-1:] != ["0"]:
                raise error(line, "the list of sampled variables does not end in 0")
            for word in words(text.rstrip().removesuffix("0"), self.limits):
                literal = literal_of(word, line)
                if literal < 0:
                    raise expected(line, "a variable with no sign", word)
                columns.add(literal - 1)
        return sorted(columns)

    def add_weights(
        self, builder: FormulaBuilder, literal_of: LiteralOf, cachet: bool = False
    ) -> None:
        """Add the literals' weights to the builder. A weight w alone gives its negation 1 − w.

        With `cachet`, Cachet's syntax is read too: a line with no closing 0 holds a probability, or
        -1 for no weight.
        """
        given: dict[Literal, _Weight] = {}
        for line, text in self.limits.checked(self.weights):
            fields = text.split(maxsplit=3)
            if len(fields) < 2 or fields[2:] not in ([], ["0"]):
                raise expected(line, "a literal and its weight", " ".join(fields))
            literal = literal_of(fields[0], line)
            is_probability = cachet and len(fields) == 2
            if is_probability and fields[1].rstrip("0").rstrip(".") == "-1":
                continue
            new = _Weight(_fraction(fields[1], line), line, is_probability)
            if given.setdefault(literal, new).value != new.value:
                raise error(line, f"literal {fields[0]} has two different weights")
        for literal, stated in self.limits.checked(given.items()):
            _add_weight(builder, literal, stated.value, stated.line)
            if -literal in given:
                continue
            # Tools agree on 1 − w only where w is plainly a probability.
            if stated.value > 1 or (stated.value == 1 and not stated.is_probability):
                raise error(stated.line, "give the weight of the opposite literal too")
            _add_weight(builder, -literal, 1 - stated.value, stated.line)


def _fraction(word: str, line: int) -> float:
    """A weight written as a decimal, or as a ratio such as 1/3."""
    before, slash, after = word.partition("/")
    divisor = integer(after, line, "a divisor", 1, _MAX_DIVISOR) if slash else 1
    numerator = weight(before, line)
    if numerator and not numerator / divisor:
        raise expected(line, "a weight that a float can hold", word)
    return numerator / divisor


def _add_weight(builder: FormulaBuilder, literal: Literal, factor: float, line: int) -> None:
    """Multiply the literal's weight by `factor`. A factor of 0 forbids the literal."""
    if factor:
        builder.log_weight[literal] += math.log(factor)
    else:
        builder.clause(f"line {line}", [-literal])
