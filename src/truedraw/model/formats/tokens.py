"""Numbers in a model file, and errors that say on which line."""

import math
import re
from decimal import Decimal
from fractions import Fraction

from truedraw._errors import ModelError
from truedraw.model.numbers import SOLVER_INFINITY

MAX_VARIABLES = 2_000_000
MAX_ROWS = 20_000_000
MAX_EXACT_INTEGER = 2**53  # floats hold every integer up to here
_MIN_MAGNITUDE = 1e-308  # below this a float loses digits

# Group 1 is the mantissa, without its sign.
_DECIMAL = re.compile(r"[+-]?([0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
_INFINITY = re.compile(r"[+-]?inf(?:inity)?", re.IGNORECASE | re.ASCII)
INTEGER = re.compile(r"[+-]?[0-9]+")
_MAX_DIGITS = 40  # of an integer; converting a very long one is slow
_MAX_SHOWN = 40  # characters of a word in a message


def error(line: int, message: str) -> ModelError:
    return ModelError(f"line {line}: {message}")


def brief(word: str) -> str:
    """As much of a word as a message should show."""
    return word[:_MAX_SHOWN]


def expected(line: int, what: str, token: str) -> ModelError:
    return error(line, f"expected {what}, found {brief(token)!r}")


def integer(token: str, line: int, what: str, low: int, high: int) -> int:
    """The token as an integer from `low` to `high`. `what` describes it in an error."""
    if not INTEGER.fullmatch(token):
        raise expected(line, what, token)
    if len(token) > _MAX_DIGITS or not low <= (value := int(token)) <= high:
        raise expected(line, f"{what} from {low:,} to {high:,}", token)
    return value


def weight(token: str, line: int) -> float:
    """A decimal that is not negative, and that a float holds without overflow or underflow."""
    if not (match := _DECIMAL.fullmatch(token)):
        raise expected(line, "a weight", token)
    value = float(token)
    if value < 0:
        raise error(line, f"negative weights are not supported, found {brief(token)!r}")
    is_nonzero = match[1].strip("0.")
    if is_nonzero and not _MIN_MAGNITUDE <= value < math.inf:
        raise expected(line, "a weight of 0, or from 1e-308 to 1e308", token)
    return value


def number(token: str, line: int) -> float:
    """A finite decimal. One that a float would turn into 0, or into another integer, is refused."""
    if not (match := _DECIMAL.fullmatch(token)):
        raise expected(line, "a number", token)
    value = float(token)
    if not _MIN_MAGNITUDE <= abs(value) < MAX_EXACT_INTEGER:
        underflows = abs(value) < _MIN_MAGNITUDE and match[1].strip("0.")
        if math.isinf(value) or underflows:
            raise expected(line, "0, or a number of a size from 1e-308 to 1e308", token)
        if INTEGER.fullmatch(token) and Decimal(token) != Decimal(value):
            raise error(line, f"{brief(token)} has more digits than a float holds: scale it down")
    return value


def bound(token: str, line: int) -> float:
    """A number that may be infinite."""
    if _INFINITY.fullmatch(token) or (
        _DECIMAL.fullmatch(token) and abs(float(token)) >= SOLVER_INFINITY
    ):
        return -math.inf if token[0] == "-" else math.inf
    return number(token, line)


def decimal_sum(a: float, b: float, line: int) -> float:
    """a + b as the file's author would add them: 0.3 − 0.1 is 0.2, not the float below it."""
    total = a + b
    if a and b and abs(total) < SOLVER_INFINITY:
        return float(Fraction(repr(a)) + Fraction(repr(b)))
    if math.isnan(total) or (math.isinf(total) and math.isfinite(a) and math.isfinite(b)):
        raise error(line, f"{a:g} and {b:g} cannot be added")
    return total
