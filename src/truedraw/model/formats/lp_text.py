"""The LP reader's lexer: patterns for names, numbers and headings, and a cursor to match them.

A *heading* is the keyword that starts a section, such as `Bounds`, and a *label* is a row's name
with its colon. The patterns match at the cursor, and skip leading spaces. Possessive quantifiers
(`*+`, `++`) and atomic groups (`(?>...)`) keep them from backtracking.
"""

import re
from dataclasses import dataclass

from truedraw._errors import ModelError
from truedraw._limits import Limits
from truedraw.model.formats.pieces import PIECE, pieces
from truedraw.model.formats.tokens import error, expected

# Each kind of section, and the ways to write its heading.
_HEADINGS = {
    "minimise": r"minimi[sz]e|minimum|min",
    "maximise": r"maximi[sz]e|maximum|max",
    "rows": r"subject +to(?: *:)?|such +that(?: *:)?|s\.t\.|st\.?"
    r"|lazy +constraints(?: +[123](?= *$))?|delayed +rows",
    "cuts": r"user +cuts|model +cuts",
    "bounds": r"bounds?",
    "general_constraints": r"general +constraints?|gencons|g\.c\.",
    "integers": r"generals?|gen|integers?|int",
    "binaries": r"binaries|binary|bin",
    "semi": r"semi[- ](?:continuous|integers?)|semis?",
    "sos": r"sos",
    "piecewise": r"pwlobj|pwl",
    "scenario": r"scenario",
    "end": r"end",
}
_ANY_HEADING = "|".join(f"(?P<{kind}>{words})" for kind, words in _HEADINGS.items())
# A heading as a whole word. The match's `lastgroup` is the kind of section.
HEADING = re.compile(rf"\s*+(?:{_ANY_HEADING})(?!\S)", re.IGNORECASE | re.MULTILINE)

_MANTISSA = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)"  # 1, 1., 1.5 or .5
_EXPONENT = r"(?:[eE][+-]?[0-9]+)"
_NUMBER = rf"(?>{_MANTISSA}{_EXPONENT}?)"
_INFINITY = r"(?i:infinity|inf)(?![^\s<>=])"  # not the start of a name such as `inflow`
_LESS_THAN = r"<(?!->|- )"  # not the start of an arrow
RELATION = re.compile(rf"\s*+(?P<relation><=|=<|>=|=>|==|{_LESS_THAN}|>|=)")
# A bound, or a side of a row.
VALUE = re.compile(rf"\s*+(?P<sign>[+-]?)\s*+(?P<magnitude>{_NUMBER}|{_INFINITY})")
# The arrow of an indicator constraint. `<-` needs a space after it, since `x <-1` means x ≤ −1.
ARROW = re.compile(r"\s*+(?P<arrow><->|->|<-(?= ))")
FREE = re.compile(r" *+free(?!\S)", re.IGNORECASE)
LINE_END = re.compile(r"[^\S\n]*+(?:\n|\Z)")
_SIGNS = r"(?:[+-](?!>)\s*+)*+"  # any number of them, but not the `-` of `->`
_SPACE = re.compile(r"\s*+")
_OTHER_SPACE = re.compile(r"[^\S \n]")  # tabs, and the no-break spaces of pasted text


@dataclass(frozen=True)
class Dialect:
    """The patterns that depend on where a name ends, which differs between writers of LP files."""

    name: re.Pattern[str]
    label: re.Pattern[str]
    term: re.Pattern[str]  # signs, a number and a name, each of which may be missing
    comment: re.Pattern[str]

    @classmethod
    def of(cls, *, name: str, number: str, label: str, comment: str) -> "Dialect":
        coefficient = rf"(?P<digits>{number})(?P<gap>\s*+)"
        return cls(
            name=re.compile(rf"\s*+(?P<name>{name})"),
            label=re.compile(rf"\s*+{label}"),
            term=re.compile(rf"\s*+(?P<signs>{_SIGNS})(?:{coefficient})?(?P<name>{name})?"),
            comment=re.compile(comment),
        )


# The usual dialect, where `2x+y` is two terms. An operator ends a name, except inside brackets, as
# in x[a-b]. Brackets of one kind do not nest.
_NAME_ENDERS = r"\s+\-*^<>=:\[\]"  # the inside of a character class
_IN_BRACKETS = r"\[[^\s\[\]]*+\]"
_IN_PARENTHESES = r"\([^\s()<>=]*+\)"
_NAME_START = rf"[^{_NAME_ENDERS}0-9.(]"
_NAME_REST = rf"(?:{_IN_BRACKETS}|{_IN_PARENTHESES}|[^{_NAME_ENDERS}])*+"
_ROW_NAME = rf"(?:{_IN_BRACKETS}|[^\s:<>=+])++"
COMPACT = Dialect.of(
    name=_NAME_START + _NAME_REST,
    number=_NUMBER,
    label=rf"(?P<name>{_ROW_NAME}) *+:(?!:)",  # one colon, not two
    comment=r"\\.*",  # from any backslash to the end of the line
)
# Gurobi and PuLP put spaces around every operator, and write names such as a-b or 2x unchanged. So
# in their files only a space ends a word.
SPACED = Dialect.of(
    name=r"[^\s+\-<>=:\[]\S*+",  # any word that does not start with one of these operators
    number=rf"{_NUMBER}(?!\S)",
    label=r"(?P<name>\S+?) *:(?!\S)",  # up to a colon that ends a word
    comment=r"\\(?<!\S.).*",  # from a backslash that starts a word
)
_GUROBI_BANNER = "\\ LP format - for model browsing"  # starts a line
# PuLP starts a file with the problem's name between \* and *\, the sense, and a label.
_PULP_OPENING = re.compile(r"\\\* \S*+ \*\\\nM(?:in|ax)imize\n\S+:")


class Scanner:
    """A cursor in the text of an LP file, with comments removed and tabs turned into spaces."""

    def __init__(self, text: str, limits: Limits) -> None:
        from_gurobi = text.startswith(_GUROBI_BANNER) or f"\n{_GUROBI_BANNER}" in text
        self.dialect = SPACED if from_gurobi or _PULP_OPENING.match(text) else COMPACT
        self.limits = limits
        # Both passes go a piece at a time, so that the time limit is checked.
        bare = "".join(self.dialect.comment.sub("", piece) for piece in pieces(text, limits))
        starts = limits.checked(range(0, len(bare), PIECE))
        self.text = "".join(_OTHER_SPACE.sub(" ", bare[at : at + PIECE]) for at in starts).rstrip()
        self.position = 0
        self._counted_to = 0
        self._line = 1

    def peek(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """Match the pattern at the cursor, which stays where it is."""
        self.limits.check_time()
        return pattern.match(self.text, self.position)

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """Match the pattern at the cursor, which moves past any match."""
        if match := self.peek(pattern):
            self.position = match.end()
        return match

    def require(self, pattern: re.Pattern[str], what: str) -> re.Match[str]:
        """Like `take`, but with no match, raise an error that says `what` was expected."""
        if not (match := self.take(pattern)):
            raise self.unexpected(what)
        return match

    def next_word(self) -> int:
        """Where the next word starts."""
        space = self.peek(_SPACE)
        assert space is not None
        return space.end()

    def indent(self, position: int) -> int | None:
        """The column of the word at this position, or None unless it is first on its line."""
        start = position
        while start and self.text[start - 1] == " ":
            self.limits.check_time()
            start -= 1
        return position - start if start == 0 or self.text[start - 1] == "\n" else None

    def line(self, position: int | None = None) -> int:
        """The line number of a position, by default that of the next word.

        Line ends are counted from the position last asked for, forwards or backwards, so that the
        text is not scanned from its start each time.
        """
        position = self.next_word() if position is None else position
        self._line += self.text.count("\n", self._counted_to, position)
        self._line -= self.text.count("\n", position, self._counted_to)
        self._counted_to = position
        return self._line

    def unexpected(self, what: str) -> ModelError:
        """The error for finding something other than `what` at the cursor."""
        start = self.next_word()
        found = self.text[start : start + 40].partition("\n")[0]
        if not found:
            return error(self.line(), f"the file is truncated: {what} is missing")
        if found[0] == "[" and self.text[start - 1 : start].isalnum():
            return error(self.line(), f"a name's brackets must close before any space: {found!r}")
        if found[0] in "[^*":
            return error(self.line(), "quadratic terms and '*' are not supported: write '3 x + y'")
        return expected(self.line(), what, found)
