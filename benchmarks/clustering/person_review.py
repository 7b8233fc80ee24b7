"""What the order of `review()` and its suggested merges are worth, beside simpler rules.

A cluster is mixed if under three quarters of it are of one class. An order scores the chance that
a mixed cluster comes before one that is not, so 0.5 is no better than a shuffle.
"""

import numpy as np
from scipy.spatial.distance import pdist

from benchmarks import harness
from benchmarks.clustering.person import TOLERANCE
from benchmarks.clustering.person_data import TUNED, load, shuffled
from truedraw.cluster import InteractiveClustering, SimulatedPerson

STOPS = [0, 5, 10, 20]  # answers, after which the screen is judged


def judge(run, X, y):
    """Counts that add up over screens."""
    clusters, review, confidence = run.ask().clusters, run.review(), run.confidence_
    counts = [np.bincount(y[rows]) for rows in clusters]
    is_mixed = np.array([c.max() < (1 - TOLERANCE) * c.sum() for c in counts])
    ranks = {
        "review": np.argsort(review.order),
        "confidence": np.array([confidence[rows].mean() for rows in clusters]),
        "size": -np.array([len(rows) for rows in clusters]),
    }
    row = {"pairs": is_mixed.sum() * (~is_mixed).sum()}
    for name, rank in ranks.items():
        row[name] = (1 + np.sign(rank[~is_mixed] - rank[is_mixed, None])).sum() / 2

    def right(merges):
        return sum(counts[a].argmax() == counts[b].argmax() for a, b in merges)

    distance = pdist([X[rows].mean(axis=0) for rows in clusters])
    pairs = np.transpose(np.triu_indices(len(clusters), 1))
    nearest = pairs[distance.argsort()[: len(review.merges)]]
    suggested = {"suggested": len(review.merges), "right": right(review.merges)}
    return row | suggested | {"nearest_right": right(nearest)}


def measure(data, seed):
    X, y = shuffled(*load(data), seed)
    run = InteractiveClustering(X, seed=seed, tolerance=TOLERANCE)
    user = SimulatedPerson(y, seed)
    screens = []
    for count in range(STOPS[-1] + 1):
        if count in STOPS:
            screens.append(judge(run, X, y))
        run.tell(user.answer(run), drop_conflicts=True)
    return {"data": data, "seed": seed} | {k: sum(s[k] for s in screens) for k in screens[0]}


if __name__ == "__main__":
    args = harness.parser(__doc__).parse_args()
    cases = [(data, 0) for data in (["wine"] if args.quick else TUNED)]
    harness.collect("person_review", ["data", "seed"], measure, cases, quick=args.quick)
