"""CPU seconds that a person waits after an answer, and peak memory, with a tolerance."""

import time

import numpy as np
from sklearn.metrics import adjusted_rand_score

from benchmarks import harness
from benchmarks.clustering.split_merge_data import blobs
from truedraw.cluster import InteractiveClustering, Label, Merge, Split

SIZES = [(2_000, 384), (100_000, 64), (100_000, 384)]
CLUSTERS = 20
ROUNDS = 6


def converse(m, d, rounds):
    """Yields the wait for each screen: a split, a merge and two names a round, with the review."""
    harness.import_everything()
    X, y = blobs(m, d, CLUSTERS, seed=0)
    InteractiveClustering(X[:100]).review()  # loads the libraries
    yield

    def screen(answer=None):
        start = time.process_time()
        if answer:
            run.tell(answer, drop_conflicts=True)
        run.ask()
        run.review()
        row = run.ask_row()
        return time.process_time() - start, row

    run = InteractiveClustering(X)
    waits = [screen()[0]]
    for _ in range(rounds):
        largest = int(np.argmax([len(rows) for rows in run.ask().clusters]))
        waits.append(screen(Split(largest))[0])
        wait, row = screen(Merge(largest, len(run.ask().clusters) - 1))
        waits.append(wait)
        for _ in range(2):
            wait, row = screen(Label(row, int(y[row])))
            waits.append(wait)
    yield waits, adjusted_rand_score(y, run.labels_)


def measure(m, d, rounds):
    run = harness.run(converse, m, d, rounds, limit=600)
    if not run.items:
        raise RuntimeError(f"{m} × {d}: {run.status}")
    (first, *waits), score = run.items[0]
    row = {"rows": m, "columns": d, "first_seconds": first}
    row |= {"median_seconds": np.median(waits), "worst_seconds": max(waits)}
    return row | {"peak_mb": run.peak_mb, "ari": score}


if __name__ == "__main__":
    args = harness.parser(__doc__).parse_args()
    cases = [(200, 8, 1)] if args.quick else [(*size, ROUNDS) for size in SIZES]
    harness.collect("person_speed", ["rows", "columns"], measure, cases, quick=args.quick)
