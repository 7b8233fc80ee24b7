"""What the adapter of a modelling library provides."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

from truedraw._errors import ModelError
from truedraw._limits import Limits
from truedraw.model.core import Model


@dataclass(frozen=True)
class Declaration:
    """The bounds and type of a variable. A missing bound is None."""

    lower: float | None
    upper: float | None
    integer: bool


@dataclass(frozen=True)
class Reference:
    """A user's object, whose value is offset + sign·(the variable called `name`).

    A negated Boolean has offset 1 and sign −1, and a constant has sign 0. `index` is the
    variable's position, in libraries that let names repeat. `declared` is set in libraries whose
    models may not know of a variable until a constraint mentions it.
    """

    name: str
    index: int | None = None
    offset: int = 0
    sign: int = 1
    declared: Declaration | None = None

    def negated(self) -> "Reference":
        return replace(self, offset=1 - self.offset, sign=-self.sign)


class Modeller(Protocol):
    """How truedraw reads one library's models, and recognises and sets its variables."""

    def read(self, problem: Any, limits: Limits) -> Model:
        """The same feasible points and objective. `problem` is left as it is."""

    def reference(self, thing: Any) -> Reference | None:
        """What `thing` refers to, or None unless it is a single variable or the negation of one."""

    def members(self, thing: Any) -> Any:
        """The library's own collection of variables as a dict or an array; otherwise None."""

    def variables(self, problem: Any) -> dict[str, Any]:
        """For each variable's name, the library's handle on it that `assign` takes."""

    def assign(self, problem: Any, values: Iterable[tuple[Any, float]]) -> None:
        """Give each of these variables its value."""


def indexed_name(name: str, index: int) -> str:
    return f"{name}#{index}"


def distinct_names(names: Sequence[str]) -> list[str]:
    """The names made unique: one that is empty or repeated gets its position, as in x#3."""
    uses = Counter(names)
    return [
        name if name and uses[name] == 1 else indexed_name(name, index)
        for index, name in enumerate(names)
    ]


def not_a_model(thing: Any, expected: str) -> ModelError:
    return ModelError(f"the problem must be {expected}, not {type(thing).__name__}")


def unsupported(kind: str) -> ModelError:
    return ModelError(f"{kind} is not supported: write it with linear constraints")
