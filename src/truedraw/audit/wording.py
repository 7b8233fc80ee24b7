"""The checks on whole items as findings, and the verdict."""

from collections import defaultdict
from typing import Any

import numpy as np

from truedraw._text import counted, excerpt, listed
from truedraw.audit.birthday import Support
from truedraw.audit.finding import Bar, Exhibit, Finding, State, both_shares
from truedraw.audit.measured import Measured

_NAMED = 3  # items that stand for a cluster in a sentence
_OPENINGS = {
    "dropped": "The generator has dropped",
    "invented": "The generator has invented",
    "too rare": "The generator makes too few of",
    "too common": "The generator makes too many of",
}


def item_findings(measured: Measured) -> list[Finding]:
    return [
        *_clusters(measured, "dropped", "dropped"),
        *_clusters(measured, "invented", "invented"),
        *_clusters(measured, "shares", "too rare", "too common"),
        _copies(measured),
        _support(measured),
    ]


def verdict(measured: Measured, findings: list[Finding]) -> str:
    alarms = sum(found.state == "alarm" for found in findings)
    looks = sum(found.state == "look" for found in findings)
    text = counted(alarms, "alarm") if alarms else "No alarm"
    text += f", and {counted(looks, 'thing')} to look at." if looks else "."
    if measured.compared is None:
        untested = " An array's columns are not tested one by one: pass DataFrames for that."
        return text if measured.real.picture else text + untested
    if not measured.compared.untested:
        return f"{text} Every column was tested."
    groups = defaultdict(list)
    for name, reason in measured.compared.untested.items():
        groups[reason].append(excerpt(name, 40) or "an unnamed column")
    reasons = "; ".join(f"{listed(names)} ({reason})" for reason, names in groups.items())
    return f"{text} Not tested: {reasons}."


def cluster_lines(measured: Measured) -> list[Any]:
    """The table of clusters, with coarse ones named by their number and their parts 3a, 3b, …."""
    clusters = measured.clusters
    place = clusters.groupby(["level", "parent"]).cumcount()
    letters = place.map(lambda at: chr(ord("a") + at % 26) * (1 + at // 26))
    names = clusters.parent.astype(str) + letters.where(clusters.level == "fine", "")
    return list(clusters.assign(name=names).itertuples())


def cluster_evidence(measured: Measured, line: Any) -> Exhibit:
    bar = Bar("share of the set", line.real_share, line.generated_share, bool(line.verdict))
    traits = "; ".join(measured.traits(line.level, line.cluster))
    return Exhibit(traits, (bar,), *measured.members(line.level, line.cluster), cluster=line.name)


def _clusters(measured: Measured, check: str, *verdicts: str) -> list[Finding]:
    """A finding for each of these verdicts that some cluster has, or else one that says "ok".

    A fine cluster is left out if its coarse cluster has the same verdict.
    """
    findings = []
    for verdict in verdicts:
        lines = [line for line in cluster_lines(measured) if line.verdict == verdict]
        flagged_coarse = {line.parent for line in lines if line.level == "coarse"}
        lines = [
            line for line in lines if line.level == "coarse" or line.parent not in flagged_coarse
        ]
        if lines:
            lines.sort(key=lambda line: -abs(line.real_share - line.generated_share))
            findings.append(_cluster_finding(measured, check, lines))
    return findings or [Finding(check, "ok", "Nothing found.")]


def _cluster_finding(measured: Measured, check: str, lines: list[Any]) -> Finding:
    evidence = tuple(cluster_evidence(measured, line) for line in lines)
    real = sum(line.real_share for line in lines)
    generated = sum(line.generated_share for line in lines)
    largest = evidence[0]
    if real > generated:
        like = f"real {measured.real.named(largest.real[:_NAMED])}"
    else:
        like = f"generated {measured.generated.named(largest.generated[:_NAMED])}"
    noun = measured.real.noun
    kinds = f"one kind of {noun}," if len(lines) == 1 else f"{len(lines)} kinds of {noun}, one"
    traits = f", with {largest.caption}" if largest.caption else ""
    text = (
        f"{_OPENINGS[lines[0].verdict]} {kinds} like the {like}{traits}. "
        f"They are {both_shares(real, generated, f'{noun}s')}."
    )
    return Finding(check, "alarm", text, abs(real - generated), evidence)


def _copies(measured: Measured) -> Finding:
    pairs = measured.copied_rows()
    expected = measured.copies.expected
    count = len(pairs)
    noun = measured.real.noun
    if not count:
        return Finding("copies", "ok", "Nothing found.")
    exact = np.count_nonzero(pairs.distance == 0)
    subject = counted(count, f"generated {noun}")
    if measured.copies.limit:
        text = f"{subject} {'lie' if count > 1 else 'lies'} very near a real one"
        text += f", {exact:,} exactly on it." if exact else "."
    else:
        text = f"{subject} are exact copies of real ones."
    text += f" New real data would give about {expected:,.0f}."
    is_suspicious = count > 2 * expected or measured.copies.has_rare_copies
    state: State = "alarm" if measured.copies.is_alarm else "look" if is_suspicious else "ok"
    if state == "look":
        text += " Chance is not ruled out."
    size = max(count - expected, 0) / len(measured.generated.X) if state != "ok" else 0
    return Finding("copies", state, text, size, (Exhibit(generated=pairs.generated.to_numpy()),))


def _support(measured: Measured) -> Finding:
    generated = measured.support
    real = measured.real_support
    noun = measured.real.noun
    if not generated.duplicates:
        return Finding("support", "ok", f"No two generated {noun}s are near-duplicates.")
    state: State = "alarm" if measured.narrow else "look" if generated.high < real.low else "ok"
    text = f"Two generated {noun}s picked at random are near-duplicates {_how_often(generated)}; "
    text += f"two real ones {_how_often(real)}." if real.duplicates else "no two real ones are."
    if state == "ok":
        return Finding("support", state, text)
    interval = f"{_rounded(generated.low)} to {_rounded(generated.high)}"
    estimate = _rounded(generated.value)
    text += f" It is as if the generator picked from only about {estimate} ({interval})."
    repeated = min(generated.duplicates / len(measured.generated.X), 1)
    return Finding("support", state, text, repeated * (1 - min(generated.value / real.value, 1)))


def _how_often(support: Support) -> str:
    return f"1 time in {_rounded(support.value)}" if support.value >= 1.5 else "nearly always"


def _rounded(number: float) -> str:
    return f"{float(f'{number:.3g}'):,.0f}" if number < 1e15 else "any number"
