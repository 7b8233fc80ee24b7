"""The words of an LP file: names, numbers, signs and the headings of sections."""

import re
from dataclasses import dataclass

from truedraw._errors import ModelError
from truedraw._limits import Limits
from truedraw.model.formats.pieces import PIECE, pieces
from truedraw.model.formats.tokens import error, expected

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
HEADING = re.compile(rf"\s*+(?:{_ANY_HEADING})(?!\S)", re.IGNORECASE | re.MULTILINE)

_NUMBER = r"(?>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)"
_RELATION = r"<=|=<|>=|=>|==|<(?!->|- )|>|="
RELATION = re.compile(rf"\s*+({_RELATION})")
VALUE = re.compile(rf"\s*+([+-]?)\s*+({_NUMBER}|(?i:infinity|inf)(?![^\s<>=]))")
ARROW = re.compile(r"\s*+(<->|->|<-(?= ))")
FREE = re.compile(r" *+free(?!\S)", re.IGNORECASE)
LINE_END = re.compile(r"[^\S\n]*+(?:\n|\Z)")
_SPACE = re.compile(r"\s*+")
_OTHER_SPACE = re.compile(r"[^\S \n]")  # tabs, and the no-break spaces of pasted text


@dataclass(frozen=True)
class Spelling:
    """The patterns of one dialect. Dialects differ in where a name ends."""

    name: re.Pattern[str]
    label: re.Pattern[str]
    term: re.Pattern[str]  # signs, a number and a name, each of which may be missing
    comment: re.Pattern[str]

    @classmethod
    def of(cls, name: str, number: str, label: str, comment: str) -> "Spelling":
        signs = r"(?:[+-](?!>)\s*+)*+"
        return cls(
            name=re.compile(rf"\s*+({name})"),
            label=re.compile(rf"\s*+{label}"),
            term=re.compile(rf"\s*+({signs})(?:({number})(\s*+))?({name})?"),
            comment=re.compile(comment),
        )


# An operator ends a name, except inside brackets, as in x[a-b]. A bracket holds no other.
_BRACKETS = r"\[[^\s\[\]]*+\]"
_NAME_REST = rf"(?:{_BRACKETS}|\([^\s()<>=]*+\)|[^\s+\-*^<>=:\[\]])*+"
_NAME = rf"[^\s+\-*^<>=:\[\]0-9.(]{_NAME_REST}"
COMPACT = Spelling.of(_NAME, _NUMBER, rf"((?:{_BRACKETS}|[^\s:<>=+])++) *+:(?!:)", r"\\.*")
# Gurobi and PuLP put spaces around every operator, and write names such as a-b or 2x unchanged.
SPACED = Spelling.of(
    r"[^\s+\-<>=:\[]\S*+", rf"{_NUMBER}(?!\S)", r"(\S+?) *:(?!\S)", r"\\(?<!\S.).*"
)
_GUROBI = "\\ LP format - for model browsing"  # starts a line
_PULP = re.compile(r"\\\* \S*+ \*\\\nM(?:in|ax)imize\n\S+:")  # starts the file


class Scanner:
    """A cursor in the text of an LP file, with comments removed and tabs turned into spaces."""

    def __init__(self, text: str, limits: Limits) -> None:
        is_spaced = text.startswith(_GUROBI) or f"\n{_GUROBI}" in text or _PULP.match(text)
        self.spelling = SPACED if is_spaced else COMPACT
        self.limits = limits
        bare = "".join(self.spelling.comment.sub("", piece) for piece in pieces(text, limits))
        starts = limits.checked(range(0, len(bare), PIECE))
        self.text = "".join(_OTHER_SPACE.sub(" ", bare[at : at + PIECE]) for at in starts).rstrip()
        self.position = 0
        self._counted_to = 0
        self._line = 1

    def peek(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        self.limits.check_time()
        return pattern.match(self.text, self.position)

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if match := self.peek(pattern):
            self.position = match.end()
        return match

    def require(self, pattern: re.Pattern[str], what: str) -> re.Match[str]:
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
        start = self.next_word()
        found = self.text[start : start + 40].partition("\n")[0]
        if not found:
            return error(self.line(), f"the file is truncated: {what} is missing")
        if found[0] == "[" and self.text[start - 1 : start].isalnum():
            return error(self.line(), f"a name's brackets must close before any space: {found!r}")
        if found[0] in "[^*":
            return error(self.line(), "quadratic terms and '*' are not supported: write '3 x + y'")
        return expected(self.line(), what, found)
