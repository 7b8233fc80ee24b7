"""Adjusted Rand index against the answers of a simulated person, who is never asked for k.

python -m benchmarks.clustering.person                  # the sets that the method was tuned on
python -m benchmarks.clustering.person --held-out       # eleven that it was not
"""

import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product
from unittest.mock import patch

import numpy as np
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score, pairwise_distances_argmin
from sklearn.semi_supervised import LabelSpreading

from benchmarks import harness
from benchmarks.clustering.person_data import HELD_OUT, TUNED, load, shuffled
from truedraw.cluster import InteractiveClustering, Label, SimulatedPerson

BUDGETS = [0, 10, 25, 50, 100]


def converse(run, y, answer):
    """At each budget: the score, the true and the estimated share misplaced, and the advice."""
    row = {}
    for count in range(BUDGETS[-1] + 1):
        if count in BUDGETS:
            row[str(count)] = adjusted_rand_score(y, run.labels_)
            row |= {f"{name}_{count}": value for name, value in honesty(run, y).items()}
        if count < BUDGETS[-1] and not run.done:
            run.tell(answer(run), drop_conflicts=True)
    return row


def honesty(run, y):
    counts = [np.bincount(y[rows]) for rows in run.ask().clusters]
    truth = 1 - sum(map(max, counts)) / len(y)
    review = run.review()
    pointed_at = None if review.suspect is None else run.answers[review.suspect]
    is_slip = isinstance(pointed_at, Label) and int(pointed_at.name) != y[pointed_at.row]
    return {
        "gap": review.misplaced.value - truth,
        "covered": int(review.misplaced.low <= truth <= review.misplaced.high),
        "merges": len(review.merges),
        "right_merges": sum(counts[a].argmax() == counts[b].argmax() for a, b in review.merges),
        "suspects": int(pointed_at is not None),
        "slips": int(is_slip),
    }


def person(X, y, seed, error_rate=0.0):
    """One who skims clusters, and follows the review's advice."""
    return converse(
        InteractiveClustering(X, seed=seed), y, SimulatedPerson(y, seed, error_rate).answer
    )


def names(X, y, seed):
    """Only name the rows asked for."""

    def answer(run):
        row = run.ask_row()
        return Label(row, int(y[row]))

    return converse(InteractiveClustering(X, seed=seed), y, answer)


def learners_alone(X, y, seed):
    """The same, with the learners' chances in place of the posterior's marginals."""
    with patch(
        "truedraw.cluster.inference.joint.JointPosterior.chances", property(lambda own: own._prior)
    ):
        return names(X, y, seed)


def central_rows(X, count, seed):
    centres = KMeans(count, n_init=1, random_state=seed).fit(X).cluster_centers_
    return pairwise_distances_argmin(centres, X)


def labelling(X, y, seed):
    """Name the row nearest each of n k-means centres, and spread the names."""
    row = {}
    for count in BUDGETS[1:]:
        named = central_rows(X, count, seed)
        known = np.full(len(y), -1)
        known[named] = y[named]
        spread = LabelSpreading("knn", n_neighbors=10, alpha=0.8, max_iter=100).fit(X, known)
        row[str(count)] = adjusted_rand_score(y, spread.transduction_)
    return row


def margin(X, y, seed):
    """Name ten central rows, and then those whose two likeliest classes are closest, in fives."""
    X = X / np.sqrt(X.var(axis=0).mean())
    named = central_rows(X, BUDGETS[1], seed).tolist()
    row = {}
    for count in range(BUDGETS[1], BUDGETS[-1] + 1, 5):
        chances = np.ones((len(y), 1))
        if len(classes := np.unique(y[named])) > 1:
            chances = LogisticRegression(max_iter=500).fit(X[named], y[named]).predict_proba(X)
        labels = classes[chances.argmax(axis=1)]
        labels[named] = y[named]
        if count in BUDGETS:
            row[str(count)] = adjusted_rand_score(y, labels)
        margins = np.ptp(np.sort(chances, axis=1)[:, -2:], axis=1)
        margins[named] = np.inf
        named += np.argsort(margins)[:5].tolist()
    return row


METHODS = {
    "names": names,
    "person": person,
    "careless": partial(person, error_rate=0.1),
    "learners_alone": learners_alone,
    "labelling": labelling,
    "margin": margin,
}


def measure(data, method, seed):
    start = time.process_time()
    scores = METHODS[method](*shuffled(*load(data), seed), seed)
    row = {"method": method, "data": data, "seed": seed}
    return row | scores | {"cpu_seconds": time.process_time() - start}


def main():
    parser = harness.parser(__doc__.splitlines()[0])
    parser.add_argument("--methods", nargs="+", default=METHODS, choices=METHODS)
    parser.add_argument("--data", nargs="+", default=TUNED, choices=TUNED + HELD_OUT)
    parser.add_argument("--held-out", action="store_const", const=HELD_OUT, dest="data")
    parser.add_argument("--seeds", nargs="+", type=int, default=range(3))
    parser.add_argument("--jobs", type=int, default=1, help="runs at once")
    args = parser.parse_args()
    if args.quick:
        args.data, args.seeds, args.methods = ["wine"], [0], ["person", "labelling", "margin"]
    cases = [(d, m, s) for m, d, s in product(args.methods, args.data, args.seeds)]
    with ProcessPoolExecutor(args.jobs, harness.CONTEXT) as workers:

        def in_worker(*case):
            return workers.submit(measure, *case).result()

        key = ["method", "data", "seed"]
        harness.collect("person", key, in_worker, cases, quick=args.quick, jobs=args.jobs)


if __name__ == "__main__":
    main()
