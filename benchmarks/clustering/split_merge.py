"""Split/merge clustering with the random simulated user, who never says how many clusters.

tables: answers to recover real tables with Neighbors, beside the top-down tree.
boxes:  the same for Boxes on uniform points.
guess:  the adjusted Rand index of labels_ after 25 answers, beside k-means told the true k.
scale:  time and memory of the first questions on large tables.

Times are CPU seconds. split_merge_report.py turns the results into tables.
"""

import time
from itertools import product

import numpy as np
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from benchmarks import harness
from benchmarks.clustering import pair_data
from benchmarks.clustering import split_merge_data as data
from truedraw.cluster import Boxes, InteractiveClustering, Neighbors, SimulatedUser

TABLES = ["iris", "wine", "penguins", "seeds", "breast_cancer", "digits", "segmentation"]
BOXES = ["100x2", "1000x2", "10000x2", "100000x2", "1000x3", "1000x4", "1000x6"]
SCALE = ["1000x64", "2000x64", "10000x64", "100000x64"]
BOX_CLUSTERS, BLOB_CLUSTERS = 4, 8
EARLY = 25
LINKAGES = ["ward", "average"]  # the better one counts
MAX_LINKED = 10_000  # a linkage tree needs all the distances


def load(suite, name, seed):
    if name in TABLES:
        return pair_data.load(name, seed)
    m, d = map(int, name.split("x"))
    if suite == "boxes":
        return data.boxes(m, d, BOX_CLUSTERS, seed)
    return data.blobs(m, d, BLOB_CLUSTERS, seed)


def converse(suite, name, seed, questions):
    """Yield each question's size and time, then the score and time of the best guess."""
    harness.import_everything()
    X, y = load(suite, name, seed)
    user = SimulatedUser(y, seed)
    yield
    start = time.process_time()
    run = InteractiveClustering(
        X, Boxes() if suite == "boxes" else Neighbors(), seed=seed, tolerance=0
    )
    while not run.done and len(run.answers) < questions:
        question = run.ask()
        run.tell(user(question))
        yield len(question.clusters), -start + (start := time.process_time())
    yield run.done, adjusted_rand_score(y, run.labels_), time.process_time() - start


def peers(suite, name, seed):
    X, y = load(suite, name, seed)
    if suite == "guess":
        labels = KMeans(len(set(y)), n_init=10, random_state=seed).fit_predict(X)
        return {"kmeans_ari": adjusted_rand_score(y, labels)}
    if suite == "scale" or len(X) > MAX_LINKED:
        return {}
    answers, shown = min(data.top_down(X, SimulatedUser(y, seed), method) for method in LINKAGES)
    return {"tree": answers, "tree_shown": shown}


def measure(suite, name, seed, questions, limit):
    run = harness.run(converse, suite, name, seed, questions, limit=limit)
    row = {"suite": suite, "data": name, "seed": seed, "status": run.status}
    done = False
    if run.status == "ok":
        done, row["ari"], row["guess_seconds"] = run.items.pop()
    row |= {"done": done, "answers": len(run.items) - done}  # the Accept is not counted
    if run.items:
        shown, seconds = np.transpose(run.items)
        row |= {"shown": np.median(shown), "first_seconds": seconds[0]}
        row |= {"median_seconds": np.median(seconds), "total_seconds": seconds.sum()}
    return row | {"peak_mb": run.peak_mb} | peers(suite, name, seed)


def main():
    tables = [name for name in TABLES if name in pair_data.NAMES]
    suites = {"tables": tables, "boxes": BOXES, "guess": tables, "scale": SCALE}
    quick = {"tables": ["wine"], "boxes": ["12x1"], "guess": ["iris"], "scale": ["100x8"]}
    parser = harness.parser(__doc__, limit=900)
    parser.add_argument("--suite", nargs="+", choices=suites, default=list(suites))
    parser.add_argument("--data", nargs="+", help="table names, or ROWSxCOLUMNS")
    parser.add_argument("--seed", nargs="+", type=int, default=range(5))
    options = parser.parse_args()
    cases = []
    for suite in options.suite:
        names = options.data or (quick if options.quick else suites)[suite]
        questions = 3 if options.quick else EARLY if suite in ("guess", "scale") else np.inf
        for seed, name in product([0] if options.quick else options.seed, names):
            cases.append((suite, name, seed, questions, options.limit))
    harness.collect("split_merge", ("suite", "data", "seed"), measure, cases, quick=options.quick)


if __name__ == "__main__":
    main()
