"""OPB, the format of the pseudo-Boolean competitions, with products of literals.

With a header, the number of constraints must match it. In a projection or weight line, a literal is
`x3` or `3`, and its negation `~x3` or `-3`.
"""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

from truedraw._errors import ModelError
from truedraw._limits import UNLIMITED, Limits
from truedraw.model.core import Model
from truedraw.model.formats.builder import FormulaBuilder, Literal, numbered
from truedraw.model.formats.counting import CountingLines
from truedraw.model.formats.pieces import lines
from truedraw.model.formats.tokens import (
    MAX_EXACT_INTEGER,
    MAX_ROWS,
    MAX_VARIABLES,
    error,
    expected,
    integer,
)

_HEADER = re.compile(r"\*\s*#variable\s*=\s*(\S+)\s+#constraint\s*=\s*(\S+)", re.IGNORECASE)
# After `ind` or `w`, only a number or a numbered variable tells these lines from prose.
_BEFORE_LITERAL = r"(?=\s+[-~]?x?[0-9])"
_PROJECTION = re.compile(rf"\*\s*(?:p\s+show\b|ind{_BEFORE_LITERAL})(.*)", re.IGNORECASE)
_WEIGHT = re.compile(rf"\*\s*(?:p\s+weight\b|w{_BEFORE_LITERAL})(.*)", re.IGNORECASE)
_GLOBAL_WEIGHT = re.compile(r"\*\s*p\s+gweight\b", re.IGNORECASE)
_TOKEN = re.compile(
    r"""
    [\s*]*+                      # skip spaces, and the * of a product
    ( [<>=!]+                    # a relation
    | [;\[]                      # the end of a statement, or the start of a soft one
    | (?i:min|max|soft) \s* :
    | [+-]? [^\s;<>=!*+-]+       # a number or a literal
    | .                          # a stray character, for the parser to refuse
    | $                          # nothing, at the end of the line
    )
    """,
    re.VERBOSE,
)
_LITERAL = re.compile(r"~?[A-Za-z_][\w\[\](),.]*")
_NUMBERED = re.compile(r"[xX]([1-9][0-9]{0,17})")

_Token = tuple[int, str]  # its line and its text


@dataclass(frozen=True)
class _Statement:
    line: int
    kind: str  # "min:", "max:" or a relation
    terms: list[tuple[int, list[str]]]  # each a coefficient, and the literals that it multiplies
    side: int = 0

    @property
    def is_objective(self) -> bool:
        return self.kind.endswith(":")


class _Comments:
    """The lines that start with a star: the header, and those of model counters."""

    def __init__(self, limits: Limits) -> None:
        self.variables: int | None = None
        self.rows: int | None = None
        self.counting = CountingLines(limits)

    def add(self, line: int, content: str) -> None:
        if self.rows is None and (match := _HEADER.match(content)):
            self.variables = integer(match[1], line, "a number of variables", 0, MAX_VARIABLES)
            self.rows = integer(match[2], line, "a number of constraints", 0, MAX_ROWS)
        elif match := _PROJECTION.match(content):
            self.counting.projections.append((line, match[1].removesuffix(";")))
        elif match := _WEIGHT.match(content):
            self.counting.weights.append((line, match[1].removesuffix(";")))
        elif _GLOBAL_WEIGHT.match(content):
            raise error(line, "'* p gweight' is not supported: multiply the result by it instead")


def read_opb(text: str, limits: Limits = UNLIMITED) -> Model:
    text = text.rstrip()
    last_line = text.count("\n") + 1
    comments = _Comments(limits)
    statements = []
    rows = 0
    for statement in _statements(_tokens(text, comments, limits), last_line, limits):
        statements.append(statement)
        if not statement.is_objective:
            rows += 1
        if comments.rows is not None and rows > comments.rows:
            raise _miscounted(statement.line, comments.rows, "more")
    if comments.rows is not None and rows != comments.rows:
        raise _miscounted(last_line, comments.rows, str(rows))
    names = _variables(statements, comments.variables, limits)
    if not names:
        raise error(last_line, "the file declares no variables")
    builder = FormulaBuilder(names, limits)
    literal_by_name = {name: j for j, name in enumerate(limits.checked(names), 1)}

    def signed(factor: str) -> Literal:
        return -literal_by_name[factor[1:]] if factor[0] == "~" else literal_by_name[factor]

    for statement in limits.checked(statements):
        terms = [
            (builder.conjunction(map(signed, factors)), a)
            for a, factors in limits.checked(statement.terms)
        ]
        if statement.is_objective:
            for literal, a in terms:
                # A Model's objective is always minimised.
                builder.objective[literal] += a if statement.kind == "min:" else -a
        else:
            low = -math.inf if statement.kind == "<=" else statement.side
            high = math.inf if statement.kind == ">=" else statement.side
            builder.row(f"line {statement.line}", terms, low, high)

    def literal_of(word: str, line: int) -> Literal:
        """3 stands for x3, and -3 for ~x3."""
        name = word[1:] if word[0] in "-~" else word
        for spelling in (name, f"x{name}", f"X{name}"):
            if spelling in literal_by_name:
                return literal_by_name[spelling] if name == word else -literal_by_name[spelling]
        raise expected(line, "a variable of this file", word)

    comments.counting.add_weights(builder, literal_of)
    maximise = any(statement.kind == "max:" for statement in statements)
    return builder.model(over=comments.counting.projection(literal_of), maximise=maximise)


def _miscounted(line: int, promised: int, found: str) -> ModelError:
    return error(
        line,
        f"the header promises {promised} constraints and the file has {found}: "
        "it is truncated, or the header needs correcting",
    )


def _tokens(text: str, comments: _Comments, limits: Limits) -> Iterator[_Token]:
    """The tokens of the statements. The other lines go to `comments` on the way."""
    for line, content in enumerate(map(str.strip, lines(text, limits)), 1):
        if content.startswith("*"):
            comments.add(line, content)
        elif content:
            for match in limits.checked(_TOKEN.finditer(content)):
                if token := match[1]:
                    yield line, token


def _statements(tokens: Iterator[_Token], last_line: int, limits: Limits) -> Iterator[_Statement]:
    """The objective and the constraints, each of which ends in a semicolon."""
    pending: list[_Token] = []
    has_objective = False
    for token in tokens:
        if token[1] != ";":
            pending.append(token)
        elif pending:
            statement = _statement(pending, limits)
            if statement.is_objective:
                if has_objective:
                    raise error(statement.line, "a second objective is not supported")
                has_objective = True
            yield statement
            pending = []
    if pending:
        raise error(last_line, "the last statement does not end in ';': the file may be truncated")


def _statement(tokens: list[_Token], limits: Limits) -> _Statement:
    """Parse one statement from its tokens, without the semicolon."""
    start, first = tokens[0]
    kind = "".join(first.lower().split())
    side = 0
    if kind in ("soft:", "["):
        raise error(start, "soft constraints (WBO) are not supported")
    if kind in ("min:", "max:"):
        body = tokens[1:]
    else:
        if len(tokens) < 2 or tokens[-2][1] not in (">=", "<=", "="):
            found = " ".join(token for _, token in tokens[-2:])
            raise expected(tokens[-1][0], "'>=', '<=' or '=' and an integer before ';'", found)
        body = tokens[:-2]
        kind = tokens[-2][1]
        side = _exact_integer(tokens[-1], "an integer")
    terms: list[tuple[int, list[str]]] = []
    for line, token in limits.checked(body):
        if terms and _LITERAL.fullmatch(token):
            terms[-1][1].append(token)
        elif terms and not terms[-1][1]:
            raise expected(line, "a variable", token)
        else:
            coefficient = _exact_integer((line, token), "an integer coefficient")
            terms.append((coefficient, []))
    if terms and not terms[-1][1]:
        raise error(body[-1][0], "the last coefficient has no variable")
    if abs(side) + sum(abs(a) for a, _ in terms) > MAX_EXACT_INTEGER:
        raise error(start, "coefficients that sum past 2^53 are not supported")
    return _Statement(start, kind, terms, side)


def _exact_integer(token: _Token, what: str) -> int:
    line, text = token
    return integer(text, line, what, low=-MAX_EXACT_INTEGER, high=MAX_EXACT_INTEGER)


def _variables(statements: list[_Statement], declared: int | None, limits: Limits) -> list[str]:
    """x1 to xN if the header declares N, used or not; otherwise those that are used."""
    mentions = ((f, s.line) for s in statements for _, factors in s.terms for f in factors)
    used = {factor.lstrip("~"): line for factor, line in limits.checked(mentions)}
    matches = map(_NUMBERED.fullmatch, limits.checked(used))
    numbers = {match[0]: int(match[1]) for match in matches if match}
    # Names such as `cost`, or both x1 and X1, cannot be placed by number: keep the file's order.
    if len(numbers) < len(used) or len(set(numbers.values())) < len(used):
        if declared not in (None, len(used)):
            raise error(
                statements[-1].line,
                f"the header promises {declared} variables and the file names {len(used)}",
            )
        return list(used)
    if declared is None:
        return sorted(used, key=numbers.__getitem__)
    names = numbered(range(1, declared + 1), limits)
    for name, v in numbers.items():
        if v > declared:
            raise error(used[name], f"{name} is beyond the header's {declared} variables")
        names[v - 1] = name
    return names
