"""What a check of generated data against real data found, in plain words, with its evidence."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from truedraw._text import percent
from truedraw.model.core import Ints

State = Literal["alarm", "look", "ok"]

CHECKS = {
    "dropped": "Dropped kinds of item",
    "invented": "Invented kinds of item",
    "shares": "Skewed shares",
    "copies": "Copies",
    "support": "Variety",
    "distribution": "Spread of values",
    "categories": "Categories",
    "range": "Out of range",
    "blanks": "Blanks",
    "relations": "Relations",
}


def _no_rows() -> Ints:
    return np.empty(0, dtype=np.int64)


@dataclass(frozen=True)
class Bar:
    """A pair of bars in a chart: the share of the real and of the generated set under `label`."""

    label: str
    real: float
    generated: float
    flagged: bool = False


@dataclass(frozen=True, eq=False)
class Exhibit:
    """A piece of evidence: a chart, some rows, and the name of their `cluster` if they are one.

    `real` and `generated` are the rows concerned, by position in the input, clearest first.
    """

    caption: str = ""
    bars: tuple[Bar, ...] = ()
    real: Ints = field(default_factory=_no_rows)
    generated: Ints = field(default_factory=_no_rows)
    cluster: str = ""


@dataclass(frozen=True, eq=False)
class Finding:
    """One result of a check, which is a key of `CHECKS`.

    The state "look" is for what is slight, or could be chance, but a person should see. `size` is
    about the share of rows that are wrong, and ranks the findings. `also_fails` has other checks
    that cannot be said to have passed: a category that is gone is a dropped kind of item, though no
    cluster may show it.
    """

    check: str
    state: State
    text: str
    size: float = 0.0
    evidence: tuple[Exhibit, ...] = ()
    columns: tuple[str, ...] = ()
    also_fails: tuple[str, ...] = ()

    @property
    def title(self) -> str:
        return CHECKS[self.check]

    @property
    def rows(self) -> Ints:
        """The generated rows concerned."""
        return np.unique(np.concatenate([_no_rows(), *(one.generated for one in self.evidence)]))


def without_false_passes(findings: list[Finding]) -> list[Finding]:
    """The findings, less the "ok" of any check that another finding `also_fails`."""
    failed = {check for found in findings for check in found.also_fails}
    return [found for found in findings if found.state != "ok" or found.check not in failed]


def worst_first(findings: list[Finding]) -> list[Finding]:
    states = ("alarm", "look", "ok")
    return sorted(findings, key=lambda found: (states.index(found.state), -found.size))


def describe_shares(real: float, generated: float, noun: str = "rows") -> str:
    return f"{percent(real)} of the real {noun} and {percent(generated)} of the generated"
