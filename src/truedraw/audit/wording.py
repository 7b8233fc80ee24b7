"""Word an audit's measurements of clusters, copies and support as findings, and give its verdict.

A finding's state is "alarm", "ok", or "look" for what could be chance. A *line* is a row of the
DataFrame of clusters, which are "coarse", or "fine" parts of a coarse `parent`. The *support* is
the number of distinct things that a set seems to be drawn from.
"""

from collections import defaultdict
from typing import Any

import numpy as np

from truedraw._text import counted, excerpt, listed
from truedraw.audit.birthday import Support
from truedraw.audit.finding import Bar, Exhibit, Finding, State, describe_shares
from truedraw.audit.measured import Measurements

_MAX_NAMED = 3  # items that stand for a cluster in a sentence
_OPENINGS = {
    "dropped": "The generator has dropped",
    "invented": "The generator has invented",
    "too rare": "The generator makes too few of",
    "too common": "The generator makes too many of",
}


def item_findings(measured: Measurements) -> list[Finding]:
    return [
        *_clusters(measured, "dropped", "dropped"),
        *_clusters(measured, "invented", "invented"),
        *_clusters(measured, "shares", "too rare", "too common"),
        _copies(measured),
        _support(measured),
    ]


def verdict(measured: Measurements, findings: list[Finding]) -> str:
    """The closing sentences: how many alarms there are, and which columns were not tested."""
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


def cluster_lines(measured: Measurements) -> list[Any]:
    """The table of clusters, with coarse ones named by their number and their parts 3a, 3b, …."""
    clusters = measured.clusters
    place = clusters.groupby(["level", "parent"]).cumcount()
    letters = place.map(lambda at: chr(ord("a") + at % 26) * (1 + at // 26))
    names = clusters.parent.astype(str) + letters.where(clusters.level == "fine", "")
    return list(clusters.assign(name=names).itertuples())


def cluster_evidence(measured: Measurements, line: Any) -> Exhibit:
    bar = Bar("share of the set", line.real_share, line.generated_share, bool(line.verdict))
    traits = "; ".join(measured.traits(line.level, line.cluster))
    real, generated = measured.members(line.level, line.cluster)
    return Exhibit(caption=traits, bars=(bar,), real=real, generated=generated, cluster=line.name)


def _clusters(measured: Measurements, check: str, *verdicts: str) -> list[Finding]:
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


def _cluster_finding(measured: Measurements, check: str, lines: list[Any]) -> Finding:
    evidence = tuple(cluster_evidence(measured, line) for line in lines)
    real = sum(line.real_share for line in lines)
    generated = sum(line.generated_share for line in lines)
    largest = evidence[0]
    if real > generated:
        like = f"real {measured.real.named(largest.real[:_MAX_NAMED])}"
    else:
        like = f"generated {measured.generated.named(largest.generated[:_MAX_NAMED])}"
    noun = measured.real.noun
    kinds = f"one kind of {noun}," if len(lines) == 1 else f"{len(lines)} kinds of {noun}, one"
    traits = f", with {largest.caption}" if largest.caption else ""
    text = (
        f"{_OPENINGS[lines[0].verdict]} {kinds} like the {like}{traits}. "
        f"They are {describe_shares(real, generated, f'{noun}s')}."
    )
    return Finding(check, "alarm", text, size=abs(real - generated), evidence=evidence)


def _copies(measured: Measurements) -> Finding:
    pairs = measured.copied_rows()
    expected = measured.copies.expected
    count = len(pairs)
    noun = measured.real.noun
    if not count:
        return Finding("copies", "ok", "Nothing found.")
    exact = np.count_nonzero(pairs.distance == 0)
    subject = counted(count, f"generated {noun}")
    if measured.copies.limit:  # on the distance ratio, and 0 if only exact copies are reported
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
    evidence = Exhibit(generated=pairs.generated.to_numpy())
    return Finding("copies", state, text, size=size, evidence=(evidence,))


def _support(measured: Measurements) -> Finding:
    generated = measured.support
    real = measured.real_support
    noun = measured.real.noun
    if not generated.duplicates:
        return Finding("support", "ok", f"No two generated {noun}s are near-duplicates.")
    state: State = (
        "alarm" if measured.is_support_too_small else "look" if generated.high < real.low else "ok"
    )
    text = f"Two generated {noun}s picked at random are near-duplicates {_how_often(generated)}; "
    text += f"two real ones {_how_often(real)}." if real.duplicates else "no two real ones are."
    if state == "ok":
        return Finding("support", state, text)
    interval = f"{_rounded(generated.low)} to {_rounded(generated.high)}"
    estimate = _rounded(generated.value)
    text += f" It is as if the generator picked from only about {estimate} ({interval})."
    repeated = min(generated.duplicates / len(measured.generated.X), 1)
    lost_variety = 1 - min(generated.value / real.value, 1)
    return Finding("support", state, text, size=repeated * lost_variety)


def _how_often(support: Support) -> str:
    return f"1 time in {_rounded(support.value)}" if support.value >= 1.5 else "nearly always"


def _rounded(number: float) -> str:
    return f"{float(f'{number:.3g}'):,.0f}" if number < 1e15 else "any number"
