"""The clauses of a DIMACS file, which are parsed in bulk as their text comes in."""

from dataclasses import dataclass, field

import numpy as np

from truedraw._errors import ModelError
from truedraw.model.core import Ints
from truedraw.model.formats.builder import FormulaBuilder
from truedraw.model.formats.pieces import PIECE
from truedraw.model.formats.tokens import error, expected


@dataclass(frozen=True)
class Header:
    """The counts that `p cnf` states, and its line number."""

    variables: int
    clauses: int
    line: int = field(compare=False)


class Clauses:
    """Buffers the text of clauses, and adds them to the builder a batch at a time.

    It takes the text after the header, with only the literals and the line ends left in it.
    """

    def __init__(self, header: Header, builder: FormulaBuilder) -> None:
        self.header = header
        self.builder = builder
        self._count = 0
        self._buffer: list[str] = []
        self._buffer_size = 0
        self._line = header.line  # on which the buffered text starts
        self._unfinished: list[Ints] = []  # the literals since the last 0
        self._unfinished_line = 0  # the line of the last of those literals

    def write(self, text: str) -> None:
        """Take more text, which must not end inside a number."""
        self._buffer.append(text)
        self._buffer_size += len(text)
        if self._buffer_size >= PIECE:
            self._parse()
            if self._count > self.header.clauses:
                raise self._miscounted("more")

    def close(self) -> None:
        """Parse what is left, and check that the clauses are all there."""
        self._parse()
        if self._unfinished:
            raise error(
                self._unfinished_line,
                "the last clause does not end in 0: the file may be truncated",
            )
        if self._count != self.header.clauses:
            raise self._miscounted(str(self._count))

    def _parse(self) -> None:
        """Give the buffer's complete clauses to the builder, and keep the unfinished one."""
        text = "".join(self._buffer)
        self._buffer = []
        self._buffer_size = 0
        literals, lines = _numbers(text)
        lines += self._line
        self._line += text.count("\n")
        n = self.header.variables
        if len(out_of_range := np.flatnonzero(np.abs(literals) > n)):
            first = out_of_range[0]
            raise expected(lines[first], f"a literal from {-n:,} to {n:,}", str(literals[first]))
        if len(ends := np.flatnonzero(literals == 0)):
            closed, literals = np.split(literals, [ends[-1] + 1])
            names = [f"line {line}" for line in lines[ends].tolist()]
            self.builder.clauses(names, np.concatenate([*self._unfinished, closed]))
            self._unfinished = []
            self._count += len(ends)
        if len(literals):
            self._unfinished.append(np.unique(literals))
            self._unfinished_line = lines[-1]

    def _miscounted(self, found: str) -> ModelError:
        return error(
            self._line,
            f"the header promises {self.header.clauses} clauses and the file has {found}: "
            "it is truncated, or the header needs correcting",
        )


def _numbers(text: str) -> tuple[Ints, Ints]:
    """The integers of a text that holds nothing else, and the number of line ends before each."""
    characters = np.frombuffer(f" {text}".encode("ascii"), dtype=np.uint8)
    is_space = characters <= ord(" ")
    starts = np.flatnonzero(is_space[:-1] & ~is_space[1:]) + 1
    lines = np.searchsorted(np.flatnonzero(characters == ord("\n")), starts)
    return np.fromstring(text, dtype=np.int64, count=len(starts), sep=" "), lines
