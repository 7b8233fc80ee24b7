"""Adjusted Rand index against the answers of a person who sees a few rows of each cluster.

python -m benchmarks.clustering.person                  # the sets that the method was tuned on
python -m benchmarks.clustering.person --held-out       # three that it was not
"""

import time
from itertools import product

import numpy as np
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, pairwise_distances_argmin
from sklearn.semi_supervised import LabelSpreading

from benchmarks import harness
from benchmarks.clustering.person_data import HELD_OUT, TUNED, load, shuffled
from truedraw.cluster import ActiveClustering, InteractiveClustering, Label, SimulatedPerson

BUDGETS = [0, 10, 25, 50, 100]
TOLERANCE = 0.25
BANDS = [0, 0.5, 0.7, 0.9, 0.97, 1.01]  # of confidence, within which calibration is measured


def person(X, y, seed, error_rate=0.0):
    """Splits, merges and names. `fall` is the most that any one answer lost."""
    run = InteractiveClustering(X, seed=seed, tolerance=TOLERANCE)
    user = SimulatedPerson(y, seed, error_rate)
    curve, row = [], {}
    for count in range(BUDGETS[-1] + 1):
        curve.append(adjusted_rand_score(y, run.labels_))
        if count in BUDGETS:
            row[str(count)] = curve[-1]
            row[f"miscalibration_{count}"] = miscalibration(run.confidence_, run.labels_, y)
        if count < BUDGETS[-1] and not run.done:
            run.tell(user.answer(run), drop_conflicts=True)
    return row | {"fall": max(0.0, -np.diff(curve).min()), "clusters": len(run.names_)}


def miscalibration(confidence, labels, y):
    """The mean gap between confidence and the share of rows in their cluster's commonest class."""
    table = np.zeros((labels.max() + 1, y.max() + 1))
    np.add.at(table, (labels, y), 1)
    is_right = table.argmax(axis=1)[labels] == y
    gaps = np.bincount(np.digitize(confidence, BANDS), confidence - is_right)
    return np.abs(gaps).sum() / len(y)


def labelling(X, y, seed):
    """Name the row nearest each of n k-means centres, and spread the names."""
    row = {}
    for count in BUDGETS[1:]:
        centres = KMeans(count, n_init=1, random_state=seed).fit(X).cluster_centers_
        named = pairwise_distances_argmin(centres, X)
        known = np.full(len(y), -1)
        known[named] = y[named]
        spread = LabelSpreading("knn", n_neighbors=10, alpha=0.8, max_iter=100).fit(X, known)
        row[str(count)] = adjusted_rand_score(y, spread.transduction_)
    return row


def names(X, y, seed):
    """Only name the rows asked for."""
    run = InteractiveClustering(X, seed=seed, tolerance=TOLERANCE)
    row = {}
    for count in BUDGETS:
        while len(run.answers) < count:
            asked = run.ask_row()
            run.tell(Label(asked, int(y[asked])))
        row[str(count)] = adjusted_rand_score(y, run.labels_)
    return row | {"clusters": len(run.names_)}


def pairs(X, y, seed):
    model = ActiveClustering(random_state=seed, warm_start=True)
    row = {}
    for count in BUDGETS:
        model.set_params(max_queries=count).fit(X, oracle=lambda i, j: y[i] == y[j])
        row[str(count)] = adjusted_rand_score(y, model.labels_)
    return row | {"clusters": model.labels_.max() + 1}


METHODS = {
    "person": person,
    "careless": lambda X, y, seed: person(X, y, seed, error_rate=0.1),
    "names": names,
    "labelling": labelling,
    "pairs": pairs,
}


def measure(data, method, seed):
    start = time.process_time()
    scores = METHODS[method](*shuffled(*load(data), seed), seed)
    row = {"method": method, "data": data, "seed": seed}
    return row | scores | {"cpu_seconds": time.process_time() - start}


if __name__ == "__main__":
    parser = harness.parser(__doc__.splitlines()[0])
    parser.add_argument("--methods", nargs="+", default=METHODS, choices=METHODS)
    parser.add_argument("--data", nargs="+", default=TUNED, choices=TUNED + HELD_OUT)
    parser.add_argument("--held-out", action="store_const", const=HELD_OUT, dest="data")
    parser.add_argument("--seeds", nargs="+", type=int, default=range(5))
    args = parser.parse_args()
    if args.quick:
        args.data, args.seeds = ["wine"], [0]
    cases = [(d, m, s) for s, d, m in product(args.seeds, args.data, args.methods)]
    harness.collect("person", ["method", "data", "seed"], measure, cases, quick=args.quick)
