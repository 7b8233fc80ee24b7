"""DIMACS CNF. Lines of plain literals are parsed in bulk, and the few others one by one."""

import re
from dataclasses import dataclass, field

import numpy as np

from truedraw.model.core import Ints, Model
from truedraw.model.formats.builder import Builder, Literal
from truedraw.model.formats.counting import CountingLines
from truedraw.model.formats.tokens import (
    INTEGER,
    MAX_ROWS,
    MAX_VARIABLES,
    brief,
    error,
    expected,
    integer,
)

# A line that holds anything but short integers, spaces and tabs.
_OTHER_LINE = re.compile(r"^(?!(?:[ \t]*+-?[0-9]{1,9}+(?![^ \t\n]))*+[ \t]*+$).+", re.MULTILINE)
_FORMATS = ("cnf", "pcnf", "wpcnf")  # the last two announce `vp` lines
_REFUSED = {"x": "XOR clauses", "a": "quantifiers", "e": "quantifiers", "b": "BNN constraints"}


@dataclass(frozen=True)
class _Header:
    variables: int
    clauses: int
    line: int = field(compare=False)


def read_cnf(text: str) -> Model:
    counting = CountingLines()
    header, body = _separate(text.rstrip(), counting)
    n = header.variables
    literals, lines = _numbers(body)
    last_line = body.count("\n") + 1
    if len(lines) and lines[0] < header.line:
        raise error(lines[0], "expected the header 'p cnf VARIABLES CLAUSES' before any clause")
    if len(beyond := np.flatnonzero(np.abs(literals) > n)):
        first = beyond[0]
        raise expected(lines[first], f"a literal from {-n:,} to {n:,}", str(literals[first]))
    if len(literals) and literals[-1] != 0:
        raise error(lines[-1], "the last clause does not end in 0: the file may be truncated")
    ends = np.flatnonzero(literals == 0)
    if len(ends) != header.clauses:
        raise error(
            last_line,
            f"the header promises {header.clauses} clauses and the file has {len(ends)}: "
            "it is truncated, or the header needs correcting",
        )

    def literal_of(word: str, line: int) -> Literal:
        if literal := integer(word, line, "a variable or its negative", -n, n):
            return literal
        raise expected(line, "a variable", word)

    builder = Builder([f"x{v}" for v in range(1, n + 1)])
    builder.clauses([f"line {line}" for line in lines[ends].tolist()], literals)
    counting.weigh(builder, literal_of, cachet=True)
    return builder.model(over=counting.projection(literal_of))


def _separate(text: str, counting: CountingLines) -> tuple[_Header, str]:
    """The header, and the text with only the clauses left, each on its own line still."""
    header: _Header | None = None
    pieces: list[str] = []
    line = 1
    position = 0
    for other in _OTHER_LINE.finditer(text):
        pieces.append(text[position : other.start()])
        line += pieces[-1].count("\n")
        position = other.end()
        match other[0].lower().split():
            case ["c", "p", "show", *rest] | ["vp", *rest]:
                counting.shown.append((line, rest))
            case ["c", "ind", *rest] if rest and INTEGER.fullmatch(rest[0]):
                counting.shown.append((line, rest))
            case ["c", "p", "weight", *rest] | ["w", *rest]:
                counting.weights.append((line, rest))
            case ["c", "weights", first, *_] if first[0].isdigit():
                raise error(line, "'c weights' is not supported: write 'c p weight LITERAL W 0'")
            case [first, *_] if first[0] == "c":
                pass
            case ["%"]:  # ends a SATLIB file
                position = len(text)
                break
            case ["p", *rest]:
                stated = _header(rest, line)
                header = header or stated
                if stated != header:
                    raise error(line, f"this header differs from the one on line {header.line}")
            case [first, *_] if (kind := first.rstrip("-0123456789")) in _REFUSED:
                raise error(line, f"{_REFUSED[kind]} are not supported")
            case [_, *_] if header is None:
                raise expected(line, "the header 'p cnf VARIABLES CLAUSES'", other[0])
            case words:  # literals with a plus sign or unusual spaces, or else a mistake
                n = header.variables if header else 0
                pieces.extend(f"{integer(word, line, 'a literal', -n, n)} " for word in words)
    pieces.append(text[position:])
    if header is None:
        raise error(line, "expected the header 'p cnf VARIABLES CLAUSES', and the file has none")
    return header, "".join(pieces)


def _header(words: list[str], line: int) -> _Header:
    if words and words[0] not in _FORMATS:
        raise error(line, f"the format {brief(words[0])!r} is not supported, only 'p cnf'")
    # A projected file may add how many variables it shows, which its other lines say too.
    if len(words) not in (3, 4) or not INTEGER.fullmatch(words[-1]):
        raise expected(line, "the header 'p cnf VARIABLES CLAUSES'", " ".join(["p", *words]))
    return _Header(
        variables=integer(words[1], line, "a number of variables", 0, MAX_VARIABLES),
        clauses=integer(words[2], line, "a number of clauses", 0, MAX_ROWS),
        line=line,
    )


def _numbers(body: str) -> tuple[Ints, Ints]:
    """The integers of a text that holds nothing else, and the line of each."""
    characters = np.frombuffer(f" {body}".encode("ascii"), dtype=np.uint8)
    is_space = characters <= ord(" ")
    starts = np.flatnonzero(is_space[:-1] & ~is_space[1:]) + 1
    lines = np.searchsorted(np.flatnonzero(characters == ord("\n")), starts) + 1
    return np.fromstring(body, dtype=np.int64, count=len(starts), sep=" "), lines
