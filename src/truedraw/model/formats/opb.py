"""OPB, the format of the pseudo-Boolean competitions, with products of literals."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

from truedraw.model.core import Model
from truedraw.model.formats.builder import Builder, Literal
from truedraw.model.formats.counting import CountingLines
from truedraw.model.formats.tokens import EXACT, MAX_ROWS, MAX_VARIABLES, error, expected, integer

_HEADER = re.compile(r"\*\s*#variable\s*=\s*(\S+)\s+#constraint\s*=\s*(\S+)", re.IGNORECASE)
# After `ind` or `w`, only a number or a numbered variable tells these lines from prose.
_SHOWN = re.compile(r"\*\s*(?:p\s+show\b|ind(?=\s+[-~]?x?[0-9]))(.*)", re.IGNORECASE)
_WEIGHT = re.compile(r"\*\s*(?:p\s+weight\b|w(?=\s+[-~]?x?[0-9]))(.*)", re.IGNORECASE)
_GLOBAL_WEIGHT = re.compile(r"\*\s*p\s+gweight\b", re.IGNORECASE)
_TOKEN = re.compile(r"[<>=!]+|[;\[]|(?i:min|max|soft)\s*:|[+-]?[^\s;<>=!*+-]+|[^\s*]")
_LITERAL = re.compile(r"~?[A-Za-z_][\w\[\](),.]*")
_NUMBERED = re.compile(r"[xX]([1-9][0-9]{0,17})")


@dataclass(frozen=True)
class _Statement:
    line: int
    kind: str  # "min:", "max:" or a relation
    terms: list[tuple[int, list[str]]]
    side: int = 0


def read_opb(text: str) -> Model:
    lines = text.rstrip().split("\n")
    header: tuple[int, int] | None = None
    counting = CountingLines()
    for line, content in enumerate(map(str.strip, lines), 1):
        if header is None and (match := _HEADER.match(content)):
            header = (
                integer(match[1], line, "a number of variables", 0, MAX_VARIABLES),
                integer(match[2], line, "a number of constraints", 0, MAX_ROWS),
            )
        elif match := _SHOWN.match(content):
            counting.shown.append((line, match[1].removesuffix(";").split()))
        elif match := _WEIGHT.match(content):
            counting.weights.append((line, match[1].removesuffix(";").split()))
        elif _GLOBAL_WEIGHT.match(content):
            raise error(line, "'* p gweight' is not supported: multiply the result by it instead")
    statements = list(_statements(lines))
    rows = sum(not statement.kind.endswith(":") for statement in statements)
    if header is not None and rows != header[1]:
        raise error(
            len(lines),
            f"the header promises {header[1]} constraints and the file has {rows}: "
            "it is truncated, or the header needs correcting",
        )
    names = _variables(statements, None if header is None else header[0])
    if not names:
        raise error(len(lines), "the file declares no variables")
    builder = Builder(names)
    number = {name: j for j, name in enumerate(names, 1)}
    for statement in statements:
        terms = [
            (builder.conjunction(-number[f[1:]] if f[0] == "~" else number[f] for f in factors), a)
            for a, factors in statement.terms
        ]
        if statement.kind.endswith(":"):
            for literal, a in terms:
                builder.objective[literal] += a if statement.kind == "min:" else -a
        else:
            low = -math.inf if statement.kind == "<=" else statement.side
            high = math.inf if statement.kind == ">=" else statement.side
            builder.row(f"line {statement.line}", terms, low, high)

    def literal_of(word: str, line: int) -> Literal:
        """3 stands for x3, and -3 for ~x3."""
        name = word[1:] if word[0] in "-~" else word
        for spelling in (name, f"x{name}", f"X{name}"):
            if spelling in number:
                return number[spelling] if name == word else -number[spelling]
        raise expected(line, "a variable of this file", word)

    counting.weigh(builder, literal_of)
    maximise = any(statement.kind == "max:" for statement in statements)
    return builder.model(over=counting.projection(literal_of), maximise=maximise)


def _statements(lines: list[str]) -> Iterator[_Statement]:
    tokens: list[tuple[int, str]] = []
    has_objective = False
    for line, content in enumerate(lines, 1):
        if content.lstrip().startswith("*"):
            continue
        for token in _TOKEN.findall(content):
            if token != ";":
                tokens.append((line, token))
            elif tokens:
                statement = _statement(tokens)
                if statement.kind.endswith(":"):
                    if has_objective:
                        raise error(statement.line, "a second objective is not supported")
                    has_objective = True
                yield statement
                tokens = []
    if tokens:
        raise error(len(lines), "the last statement does not end in ';': the file may be truncated")


def _statement(tokens: list[tuple[int, str]]) -> _Statement:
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
        side = integer(tokens[-1][1], tokens[-1][0], "an integer", -EXACT, EXACT)
    terms: list[tuple[int, list[str]]] = []
    for line, token in body:
        if terms and _LITERAL.fullmatch(token):
            terms[-1][1].append(token)
        elif terms and not terms[-1][1]:
            raise expected(line, "a variable", token)
        else:
            terms.append((integer(token, line, "an integer coefficient", -EXACT, EXACT), []))
    if terms and not terms[-1][1]:
        raise error(body[-1][0], "the last coefficient has no variable")
    if abs(side) + sum(abs(a) for a, _ in terms) > EXACT:
        raise error(start, "coefficients that sum past 2^53 are not supported")
    return _Statement(start, kind, terms, side)


def _variables(statements: list[_Statement], declared: int | None) -> list[str]:
    """x1 to xN if the header declares N, used or not; otherwise those that are used."""
    used = {f.lstrip("~"): s.line for s in statements for _, factors in s.terms for f in factors}
    numbers = {name: int(match[1]) for name in used if (match := _NUMBERED.fullmatch(name))}
    if len(numbers) < len(used) or len(set(numbers.values())) < len(used):
        if declared not in (None, len(used)):
            raise error(
                statements[-1].line,
                f"the header promises {declared} variables and the file names {len(used)}",
            )
        return list(used)
    if declared is None:
        return sorted(used, key=numbers.__getitem__)
    names = [f"x{v}" for v in range(1, declared + 1)]
    for name, v in numbers.items():
        if v > declared:
            raise error(used[name], f"{name} is beyond the header's {declared} variables")
        names[v - 1] = name
    return names
