"""Answers and CPU seconds for Halfspaces to recover four clusters of 1,000 points.

The simulated user answers at random and never says how many clusters there are. The peers are
Neighbors and the top-down Ward tree, on the same points.
"""

import time
from itertools import product

import numpy as np

from benchmarks import harness
from benchmarks.clustering.split_merge_data import top_down
from truedraw.cluster import Halfspaces, InteractiveClustering, Neighbors, SimulatedUser

POINTS = 1000
# dimensions x resolution: the margin
CASES = {"2x32": 0.05, "2x128": 0.0125, "3x16": 0.1, "3x32": 0.05, "4x8": 0.2}
SQUARE = np.array([[1, 0], [0, 1], [-1, 0], [0, -1]])
TETRAHEDRON = np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]]) / np.sqrt(3)


def caps(m, d, margin, seed):
    """Uniform points of the unit ball that lie beyond just one of four random planes, and at least
    `margin` from each. So the clusters reach right up to the margin."""
    rng = np.random.default_rng(seed)
    normals = SQUARE if d == 2 else np.pad(TETRAHEDRON, [(0, 0), (0, d - 3)])
    normals = (normals + rng.normal(0, 0.15, (4, d))) @ np.linalg.qr(rng.normal(size=(d, d)))[0]
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    X = rng.normal(size=(200 * m, d + 2))  # a uniform point of a sphere, less two coordinates
    X = X[:, :d] / np.linalg.norm(X, axis=1, keepdims=True)
    side = X @ normals.T - rng.uniform(0.3, 0.5, 4)
    kept = (np.abs(side) >= margin).all(axis=1) & ((side > 0).sum(axis=1) == 1)
    return X[kept][:m], side[kept][:m].argmax(axis=1)


def converse(X, y, concepts, seed):
    harness.import_everything()
    run, user = InteractiveClustering(X, concepts, seed=seed, tolerance=0), SimulatedUser(y, seed)
    yield
    while not run.done:
        start = time.process_time()
        run.tell(user(run.ask()))
        yield time.process_time() - start


def measure(case, seed, m, margin, limit, peers):
    d, resolution = map(int, case.split("x"))
    X, y = caps(m, d, margin, seed)
    run = harness.run(converse, X, y, Halfspaces(d, resolution), seed, limit=limit)
    done = run.status == "ok"
    row = {"case": case, "seed": seed, "margin": margin, "status": run.status}
    row |= {"answers": len(run.items) - done, "peak_mb": run.peak_mb}  # the Accept is not counted
    if run.items:
        row |= {"median_seconds": np.median(run.items), "longest_seconds": max(run.items)}
        row |= {"total_seconds": sum(run.items)}
    if peers:
        other = harness.run(converse, X, y, Neighbors(), seed, limit=limit)
        row["neighbors"] = len(other.items) - 1 if other.status == "ok" else other.status
        row["ward"] = top_down(X, SimulatedUser(y, seed), "ward")[0]
    return row


def main():
    parser = harness.parser(__doc__, limit=300)
    parser.add_argument("--case", nargs="+", default=list(CASES), help="DIMENSIONSxRESOLUTION")
    parser.add_argument("--margin", type=float, help="in place of the case's own")
    parser.add_argument("--seed", nargs="+", type=int, default=range(3))
    parser.add_argument("--no-peers", dest="peers", action="store_false")
    options = parser.parse_args()
    cases = [
        (case, seed, POINTS, options.margin or CASES.get(case, 0.1), options.limit, options.peers)
        for seed, case in product(options.seed, options.case)
    ]
    if options.quick:
        cases = [("2x8", 0, 40, 0.2, options.limit, True)]
    harness.collect("halfspaces", ("case", "margin", "seed"), measure, cases, quick=options.quick)


if __name__ == "__main__":
    main()
