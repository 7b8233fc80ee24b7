"""CPU seconds a pair question, and peak memory, on digits and on 100,000 rows.

python -m benchmarks.clustering.pair_speed --peer peers/bin/python     # see pair_requirements.txt
"""

import subprocess
import time
from pathlib import Path

import numpy as np
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

from benchmarks import harness
from benchmarks.clustering.pair_data import load

PEER = "NPU + PCKMeans"


def interview(method, data, questions):
    """Yields the CPU seconds before each question and before the labels, then their score."""
    from truedraw.cluster import ActiveClustering

    if data == "blobs":
        X, y = make_blobs(100_000, 50, centers=10, cluster_std=10, random_state=0)
    else:
        X, y = load(data, 0)
    ActiveClustering(2, 3, method).fit(X[:20], oracle=lambda i, j: True)  # loads the libraries
    yield
    clock = [time.process_time()]

    def same(i, j):
        clock.append(time.process_time())
        return y[i] == y[j]

    labels = ActiveClustering(y.max() + 1, questions, method).fit(X, oracle=same).labels_
    yield np.diff([*clock, time.process_time()]), adjusted_rand_score(y, labels)


def measure(method, data, questions, python=None):
    row = {"method": method, "data": data, "questions": questions}
    if method == PEER:
        code = f"import pair_peers; print(pair_peers.cpu_seconds({data!r}, {questions}))"
        seconds = subprocess.check_output([python, "-c", code], cwd=Path(__file__).parents[2])
        return row | {"mean_seconds": float(seconds) / questions}
    run = harness.run(interview, method, data, questions, limit=600)
    if not run.items:
        raise RuntimeError(f"{method} on {data}: {run.status}")
    (*waits, last), score = run.items[0]
    row |= {"mean_seconds": np.mean(waits), "worst_seconds": max(waits), "labels_seconds": last}
    return row | {"peak_mb": run.peak_mb, "ari": score}


if __name__ == "__main__":
    parser = harness.parser(__doc__.splitlines()[0])
    parser.add_argument("--peer", type=Path, help="the Python of the peers' environment")
    args = parser.parse_args()
    cases = [(method, data, 100) for method in ("auto", "aqm") for data in ("digits", "blobs")]
    if args.quick:
        cases = [("auto", "iris", 10)]
    elif args.peer:
        cases.append((PEER, "digits", 6, args.peer.absolute()))
    harness.collect("pair_speed", ["method", "data"], measure, cases, quick=args.quick)
