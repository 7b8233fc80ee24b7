"""Second opinions on suspicious pair answers, for a person who errs at a known rate.

A *neighbourhood* is a group of rows that the answers tie together, and that stands for one cluster.
A *check* is an extra question, either about one row's place or, as a *trial*, about whether two
neighbourhoods are one cluster (`twins.py`). A neighbourhood's *anchor* is the label of its group,
and a group's *rivals* are the groups known to differ from it.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
from scipy.special import softmax

from truedraw.cluster.answers import Different, Same
from truedraw.cluster.errors import ConflictError
from truedraw.cluster.pairs import twins
from truedraw.cluster.pairs.choosing import PairState
from truedraw.cluster.pairs.questions import Pair, Questions
from truedraw.cluster.run import InteractiveClustering
from truedraw.model.core import Floats

Vote = Same | Different

SURE = 0.9  # a row is checked until its neighbourhood has this posterior
DISTRUST = 0.1  # the share of the model's prior that is spread evenly, as it can be wrong too
_MAX_CHECKS = 6  # of one row
_MIN_PLAUSIBLE = 0.02  # the posterior from which a neighbourhood is worth asking about
# Prior odds, where those of the neighbourhoods add up to 1.
_NEW_CLUSTER_ODDS = 1e-3
_FOUNDER_ODDS = 2.0  # of a new cluster, for a row that joined two neighbourhoods
_LONE_ODDS = 0.5  # of a neighbourhood that is all one bloc
_SURPLUS_ODDS = 0.15  # the same, when there are more neighbourhoods than clusters


@dataclass
class Ballot:
    """The answers that bear on one row's place.

    The row and the rows placed through it move as one `bloc`, and cannot vouch for each other.
    `votes` are the answers that tie the bloc to a row outside it, each with that row.
    """

    bloc: set[int] = field(default_factory=set)
    votes: list[tuple[Vote, int]] = field(default_factory=list)


def ballots(standing: Sequence[Vote], dropped: Sequence[Vote]) -> dict[int, Ballot]:
    """The ballot of each row that an answer names.

    Rows are placed through each other along the "same" answers, outwards from the row of their
    group that has the most.
    """
    import networkx as nx

    links = nx.Graph((vote.j, vote.i) for vote in standing if isinstance(vote, Same))
    paths: dict[int, list[int]] = {}  # from its group's hub to each row
    for hub in sorted(links, key=links.degree, reverse=True):
        if hub not in paths:
            paths |= nx.single_source_shortest_path(links, hub)
    found: dict[int, Ballot] = defaultdict(Ballot)
    for vote in [*standing, *dropped]:
        ends = {row: paths.get(row, [row]) for row in (vote.i, vote.j)}
        for inner, outer in [(vote.i, vote.j), (vote.j, vote.i)]:
            for row in ends[inner]:
                found[row].bloc.add(inner)
                if row not in ends[outer]:
                    found[row].votes.append((vote, outer))
    return dict(found)


class Checker:
    """Weighs the answers about each row, as votes, against what the other rows predict for it.

    Votes on the losing side wait in `dropped`, and if the balance tips the sides change places.
    """

    def __init__(
        self, run: InteractiveClustering, k: int | None, pair_state: Callable[[], PairState]
    ) -> None:
        self.dropped: list[Vote] = []
        self._run = run
        self._k = k
        self._pair_state = pair_state
        self._checks: Counter[int] = Counter()
        self._founders: set[int] = set()  # rows of the answers that joined two neighbourhoods
        self._trials: list[Vote] = []  # the answers to checks of whole neighbourhoods
        self._is_trial = False

    def next_check(self, skipped: Sequence[Pair], error_rate: float) -> Pair | None:
        """A question about two neighbourhoods that may be one, or the row most in doubt, if any.

        No pair is asked twice, since a person may repeat a mistake.
        """
        state = self._pair_state()
        standing = self._standing()
        neighbourhoods = state.neighbourhoods
        ballot_of = ballots(standing, self.dropped)
        asked = [(vote.i, vote.j) for vote in [*standing, *self.dropped]]
        used = set(map(frozenset, [*asked, *skipped]))
        questions = Questions(
            neighbourhoods,
            skipped,
            rows=np.arange(len(neighbourhoods.group)),
            chances=state.posterior.prior,
        )
        self._is_trial = False
        if len(neighbourhoods.anchors) > (self._k or 1):
            for pair in twins.next_trials(state, questions, self._trials, error_rate):
                if frozenset(pair) not in used:
                    self._is_trial = True
                    return pair
        spent = self._checks + Counter(i for i, _ in skipped)
        for _, i, labels in self._doubtful_rows(state, ballot_of, error_rate):
            if spent[i] >= _MAX_CHECKS:
                continue
            for label in labels:
                for j in questions.members(label):
                    if j not in ballot_of[i].bloc and frozenset((i, j)) not in used:
                        return i, j
        return None

    def _doubtful_rows(
        self, state: PairState, ballot_of: dict[int, Ballot], error_rate: float
    ) -> list[tuple[float, int, list[int]]]:
        """(chance that its place is right, row, neighbourhoods to try), the least sure first."""
        neighbourhoods = state.neighbourhoods
        doubtful = []
        for i in sorted(ballot_of):
            posterior = self._posterior(state, i, ballot_of[i], error_rate)
            own = neighbourhoods.labels[i]
            likeliest = np.argsort(-posterior[:-1], kind="stable")[:2].tolist()
            rivals = neighbourhoods.rivals.get(neighbourhoods.group[i], set())
            # A row that was placed through another cannot move their group.
            leads = all(
                neighbourhoods.group[j] != neighbourhoods.group[i] for _, j in ballot_of[i].votes
            )
            if own >= 0 and posterior[own] < SURE:
                labels = [m for m in likeliest if posterior[m] > _MIN_PLAUSIBLE]
                if neighbourhoods.sizes[i] == len(ballot_of[i].bloc):
                    # The bloc is its whole neighbourhood. Comparing it with one that is not yet
                    # known to differ is left to the ordinary questions.
                    labels = [m for m in labels if neighbourhoods.anchors[m] in rivals]
                doubtful.append((posterior[own], i, labels))
            elif own < 0 and neighbourhoods.anchors[likeliest[0]] in rivals and leads:
                doubtful.append((0, i, likeliest[:1]))  # refused, and still its likeliest place
        return sorted(doubtful)

    def tell(self, answer: Vote) -> None:
        """Record the answer to an ordinary question."""
        before = len(self._pair_state().neighbourhoods.anchors)
        self._run.tell(answer)
        if isinstance(answer, Same) and len(self._pair_state().neighbourhoods.anchors) < before:
            self._founders |= {answer.i, answer.j}

    def weigh(self, answer: Vote, error_rate: float) -> None:
        """Record the answer to the latest check, and let the votes on the winning side stand."""
        self.dropped.append(answer)
        verdict = (self._judge_twins if self._is_trial else self._judge_row)(answer, error_rate)
        for position, old in reversed(list(enumerate(self._run.answers))):
            if isinstance(old, Vote) and not verdict.get(old, True):
                self._run.undo(position)
                self.dropped.append(old)
        for vote in [vote for vote in self.dropped if verdict.get(vote)]:
            with suppress(ConflictError):  # then the answers about other rows outweigh it
                self._run.tell(vote)
                self.dropped.remove(vote)

    def _judge_twins(self, answer: Vote, error_rate: float) -> dict[Vote, bool]:
        """Whether each vote between the answer's two neighbourhoods is right."""
        labels = self._pair_state().neighbourhoods.labels
        ends = labels[answer.i], labels[answer.j]
        self._trials.append(answer)
        if twins.odds(self._trials, labels, ends, error_rate) < twins.DECISIVE:
            return {answer: isinstance(answer, Different)}
        votes = [*self._standing(), *self.dropped]
        return {v: isinstance(v, Same) for v in votes if {labels[v.i], labels[v.j]} == set(ends)}

    def _judge_row(self, answer: Vote, error_rate: float) -> dict[Vote, bool]:
        """Whether each vote about the answer's first row agrees with its likeliest place."""
        state = self._pair_state()
        i = answer.i
        labels = state.neighbourhoods.labels
        self._checks[i] += 1
        ballot = ballots(self._standing(), self.dropped)[i]

        def agrees(vote: Vote, other: int, label: int) -> bool:
            return bool(labels[other] == label) == isinstance(vote, Same)

        best = int(labels[i])
        if not agrees(answer, answer.j, best):
            # The model alone never overrules a Different: that takes a Same.
            refused = {labels[j] for vote, j in ballot.votes if isinstance(vote, Different)}
            refused -= {-1, *(labels[j] for vote, j in ballot.votes if isinstance(vote, Same))}
            posterior = self._posterior(state, i, ballot, error_rate)
            posterior[list(refused)] = 0
            best = int(posterior.argmax())
        return {vote: agrees(vote, j, best) for vote, j in ballot.votes if labels[j] >= 0}

    def _standing(self) -> list[Vote]:
        return [answer for answer in self._run.answers if isinstance(answer, Vote)]

    def _posterior(self, state: PairState, i: int, ballot: Ballot, error_rate: float) -> Floats:
        """Row i's chance of lying in each neighbourhood, and last in a cluster that has none."""
        neighbourhoods = state.neighbourhoods
        found = len(state.neighbourhoods.anchors)
        chances = state.posterior.prior[i]
        odds = np.append((1 - DISTRUST) * chances + DISTRUST / found, _NEW_CLUSTER_ODDS)
        if neighbourhoods.labels[i] >= 0 and neighbourhoods.sizes[i] == len(ballot.bloc):
            # No other row can vouch for a whole neighbourhood, and one too many is suspect.
            odds[neighbourhoods.labels[i]] = (
                _SURPLUS_ODDS if found > (self._k or found) else _LONE_ODDS
            )
        elif i in self._founders:  # a wrong answer here would fuse two whole clusters
            odds[-1] = _FOUNDER_ODDS
        log_odds = np.log(odds)
        log_likelihood_ratio = np.log((1 - error_rate) / error_rate)
        for vote, other in ballot.votes:
            if (label := neighbourhoods.labels[other]) >= 0:
                log_odds[label] += (
                    log_likelihood_ratio if isinstance(vote, Same) else -log_likelihood_ratio
                )
        posterior: Floats = softmax(log_odds)
        return posterior
