"""DIMACS CNF. Lines of plain literals are parsed in bulk, and the few others one by one.

Those *special* lines are the header, comments, and what model counters add: the projection (the
variables to sample, as in `c p show`) and the weights of literals.

The header may be repeated, and its number of clauses reveals a truncated file. `c p show 0` lists
no variable, so the count is 1 if the clauses can be satisfied. Cachet's weight -1 means none.

A *label* such as `c 7 CONFIG_KILL bool` names a variable's feature: by its first word, or by all of
them if first words repeat. Labels count if variable 1 has one, or at least three variables do.
"""

import re

from truedraw._limits import UNLIMITED, Limits
from truedraw.model.core import Model
from truedraw.model.formats.builder import FormulaBuilder, Literal, numbered
from truedraw.model.formats.clauses import Clauses, Header
from truedraw.model.formats.counting import CountingLines
from truedraw.model.formats.pieces import PIECE, pieces, words
from truedraw.model.formats.tokens import (
    INTEGER,
    MAX_ROWS,
    MAX_VARIABLES,
    brief,
    error,
    expected,
    integer,
)

# A *plain* line holds only short integers, spaces and tabs. Repeats are capped and possessive, so
# that a match is quick. A line that exceeds a cap is read as a special one, a word at a time.
_BLANKS = r"[ \t]{0,99}+"
_SHORT_INTEGER = r"-?[0-9]{1,9}+(?![^ \t\n])"  # as a whole word
_PLAIN_LINE = rf"(?:{_BLANKS}{_SHORT_INTEGER}){{0,99999}}+{_BLANKS}$"
_SPECIAL_LINE = re.compile(rf"^(?!{_PLAIN_LINE}).+", re.MULTILINE)
_LABEL = re.compile(
    r"""
    \s* [cC] \s+
    (?P<variable> [0-9]{1,9} )
    \$?                          # marks an auxiliary variable
    \s+ (?P<text> \S.{0,999} )
    """,
    re.VERBOSE,
)
_FIRST_WORD = re.compile(r'"[^"]+"|\S+')  # a quoted phrase counts as one word
_MIN_FEATURES = 3
_OPENING_WORDS = 6  # enough to tell what kind of line it is
_HEADER = "the header 'p cnf VARIABLES CLAUSES'"
_FORMATS = ("cnf", "pcnf", "wpcnf")  # the last two announce projection lines that start with `vp`
# Extensions of the format, by the letter that starts their lines.
_REFUSED_LINES = {
    "x": "XOR clauses",
    "a": "quantifiers",
    "e": "quantifiers",
    "b": "BNN constraints",
}


def read_cnf(text: str, limits: Limits = UNLIMITED) -> Model:
    reader = _Reader(limits)
    clauses = reader.read(text.rstrip())
    n = clauses.header.variables

    def literal_of(word: str, line: int) -> Literal:
        if literal := integer(word, line, "a variable or its negative", -n, n):
            return literal
        raise expected(line, "a variable", word)

    reader.counting.add_weights(clauses.builder, literal_of, cachet=True)
    over = reader.counting.projection(literal_of)
    return clauses.builder.model(over=over, features=_features(reader.labels, n))


def _features(labels: list[tuple[int, str]], variables: int) -> dict[str, str]:
    """Each variable's feature name, from comments such as `c 7 CONFIG_KILL bool`.

    A type may follow the name. But if first words repeat, the names have spaces in them, and all
    the words count.
    """
    texts = {v: text for v, text in labels if 1 <= v <= variables}
    if 1 not in texts and len(texts) < _MIN_FEATURES:
        return {}  # such as `c 435 variables`
    names = {v: _FIRST_WORD.findall(text)[0] for v, text in texts.items()}
    if len(set(names.values())) < len(names):
        names = texts
    return {f"x{v}": name.strip('"') for v, name in names.items()}


class _Reader:
    """Sorts a file's lines into `clauses`, `labels`, and the projection and weight lines."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.counting = CountingLines(limits)
        self.clauses: Clauses | None = None  # until the header
        self.labels: list[tuple[int, str]] = []
        self.line = 1

    def read(self, text: str) -> Clauses:
        for piece in pieces(text, self.limits):
            if not self._read_piece(piece):
                break
        if self.clauses is None:
            raise error(self.line, f"expected {_HEADER}, and the file has none")
        self.clauses.close()
        return self.clauses

    def _read_piece(self, piece: str) -> bool:
        """Read some whole lines. Return False if they hold the mark that ends the clauses."""
        position = 0
        for special in _SPECIAL_LINE.finditer(piece):
            self._read_plain_lines(piece[position : special.start()])
            position = special.end()
            content = special[0]
            self.limits.check_time()
            # Words are cut short, since one may be as long as the file.
            opening = [word[:PIECE].lower() for word in content.split(maxsplit=_OPENING_WORDS)]
            if opening == ["%"]:  # ends a SATLIB file
                return False
            self._read_special_line(content, opening)
        self._read_plain_lines(piece[position:])
        return True

    def _read_plain_lines(self, text: str) -> None:
        if self.clauses is not None:
            self.clauses.write(text)
        elif rest := text.lstrip():
            line = self.line + text.count("\n", 0, len(text) - len(rest))
            raise error(line, f"expected {_HEADER} before any clause")
        self.line += text.count("\n")

    def _read_special_line(self, content: str, opening: list[str]) -> None:
        """Read the line `content`, whose first words in lower case are `opening`."""
        line = self.line

        def after_words(count: int) -> str:
            """The line without its first `count` words."""
            return "".join(content.split(maxsplit=count)[count:])

        match opening:
            case []:
                pass
            case ["c", "p", "show", *_]:
                self.counting.projections.append((line, after_words(3)))
            case ["c", "ind", first, *_] if INTEGER.fullmatch(first):
                self.counting.projections.append((line, after_words(2)))
            case ["vp", *_]:
                self.counting.projections.append((line, after_words(1)))
            case ["c", "p", "weight", *_]:
                self.counting.weights.append((line, after_words(3)))
            case ["w", *_]:
                self.counting.weights.append((line, after_words(1)))
            case ["c", "weights", first, *_] if first[0].isdigit():
                raise error(line, "'c weights' is not supported: write 'c p weight LITERAL W 0'")
            case [first, *_] if first[0] == "c":
                if label := _LABEL.match(content):
                    self.labels.append((int(label["variable"]), label["text"].rstrip()))
            case ["p", *rest]:
                self._accept_header(_header(rest, line))
            case [first, *_] if (kind := first.rstrip("-0123456789")) in _REFUSED_LINES:
                raise error(line, f"{_REFUSED_LINES[kind]} are not supported")
            case _ if self.clauses is None:
                raise expected(line, _HEADER, content)
            case _:  # literals with a plus sign or unusual spaces, or else a mistake
                n = self.clauses.header.variables
                for word in words(content, self.limits):
                    self.clauses.write(f"{integer(word, line, 'a literal', -n, n)} ")

    def _accept_header(self, header: Header) -> None:
        """Start the clauses at the first header. A later one must repeat it."""
        if self.clauses is None:
            names = numbered(range(1, header.variables + 1), self.limits)
            self.clauses = Clauses(header, FormulaBuilder(names, self.limits))
        elif header != (first := self.clauses.header):
            raise error(self.line, f"this header differs from the one on line {first.line}")


def _header(fields: list[str], line: int) -> Header:
    """The header whose words after the `p` are `fields`."""
    if fields and fields[0] not in _FORMATS:
        raise error(line, f"the format {brief(fields[0])!r} is not supported, only 'p cnf'")
    # A projected file may add how many variables it shows, which its other lines say too.
    if len(fields) not in (3, 4) or not INTEGER.fullmatch(fields[-1]):
        raise expected(line, _HEADER, " ".join(["p", *fields]))
    return Header(
        variables=integer(fields[1], line, "a number of variables", 0, MAX_VARIABLES),
        clauses=integer(fields[2], line, "a number of clauses", 0, MAX_ROWS),
        line=line,
    )
