"""The measurements, and a sentence on each check."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from truedraw.audit.birthday import Support
from truedraw.audit.copies import Copies
from truedraw.audit.sets import Shown
from truedraw.model.core import Floats, Ints


@dataclass(frozen=True, eq=False)
class Measured:
    """`X` and `labels` hold the real items, then the generated ones."""

    real: Shown
    generated: Shown
    X: Floats
    guided: bool
    alpha: float
    labels: dict[str, Ints]
    clusters: Any
    copies: Copies
    copying: bool
    duplicate_distance: float
    support: Support
    real_support: Support
    narrow: bool
    closest: Any


@dataclass(frozen=True)
class Finding:
    """The state "look" is for what chance could explain, but a person should see."""

    key: str
    title: str
    state: Literal["alarm", "look", "ok"]
    text: str


def findings(measured: Measured) -> list[Finding]:
    return [
        _modes(measured, "dropped", "Dropped modes", "dropped"),
        _modes(measured, "invented", "Invented modes", "invented"),
        _modes(measured, "shares", "Skewed shares", "too rare", "too common"),
        _copies(measured),
        _support(measured),
    ]


def cluster_names(clusters: Any) -> Any:
    """Coarse clusters by their number, and fine ones as 3a, 3b, … within it."""
    place = clusters.groupby(["level", "parent"]).cumcount()
    letters = place.map(lambda at: chr(ord("a") + at % 26) * (1 + at // 26))
    return clusters.parent.astype(str) + letters.where(clusters.level == "fine", "")


def how_many(support: Support) -> str:
    if not support.duplicates:
        return f"over {_rounded(support.low)}"
    return f"about {_rounded(support.value)} ({_rounded(support.low)} to {_rounded(support.high)})"


def _rounded(number: float) -> str:
    return f"{float(f'{number:.3g}'):,.0f}" if number < 1e15 else "any number"


def _modes(measured: Measured, key: str, title: str, *verdicts: str) -> Finding:
    table = measured.clusters.assign(name=cluster_names(measured.clusters))
    found = table[table.verdict.isin(verdicts)]
    whole = found.parent[found.level == "coarse"]
    found = found[(found.level == "coarse") | ~found.parent.isin(whole)]
    if found.empty:
        return Finding(key, title, "ok", "None found.")
    parts = []
    for verdict, group in found.groupby("verdict"):
        names = ", ".join(group.name[:8]) + (f" and {len(group) - 8} more" * (len(group) > 8))
        subject = f"Clusters {names} are" if len(group) > 1 else f"Cluster {names} is"
        parts.append(
            f"{subject} {verdict}: {group.real_share.sum():.1%} of the real items, "
            f"{group.generated_share.sum():.1%} of the generated."
        )
    return Finding(key, title, "alarm", " ".join(parts))


def _copies(measured: Measured) -> Finding:
    copies, count = measured.copies, len(measured.copies.pairs)
    if not count:
        return Finding("copies", "Copies", "ok", "None found.")
    exact = np.count_nonzero(copies.pairs.distance == 0)
    text = (
        f"{count:,} generated {'items lie' if count > 1 else 'item lies'} very near a real one"
        f"{f', {exact:,} exactly on it' if exact else ''}. "
        f"New real data would give about {copies.expected:,.0f}."
    )
    if measured.copying:
        return Finding("copies", "Copies", "alarm", text)
    if count > 2 * copies.expected:
        return Finding("copies", "Copies", "look", f"{text} Chance is not ruled out.")
    return Finding("copies", "Copies", "ok", text)


def _support(measured: Measured) -> Finding:
    text = (
        f"The generator makes {how_many(measured.support)} distinct things. "
        f"By the same test the real data has {how_many(measured.real_support)}."
    )
    doubtful = measured.support.high < measured.real_support.low
    return Finding(
        "support", "Variety", "alarm" if measured.narrow else "look" if doubtful else "ok", text
    )
