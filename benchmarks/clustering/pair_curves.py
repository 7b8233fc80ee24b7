"""Adjusted Rand index against pair questions. Runs that are already in results/ are skipped.

python -m benchmarks.clustering.pair_curves --methods auto --data iris --seeds 1
peers/bin/python -m benchmarks.clustering.pair_curves --peers     # see pair_requirements.txt
"""

import time
from itertools import product

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from benchmarks import harness
from benchmarks.clustering.pair_data import BUDGETS, NAMES, PEERS, load

KEY = ["method", "data", "seed"]
AQM = {"method": "aqm"}
METHODS = {
    "k-means": {},
    "auto": {},
    "auto without k": {"n_clusters": None},
    "auto 10% wrong": {"error_rate": 0.1},
    "auto 10% wrong unchecked": {},
    "aqm": AQM,
    "aqm no penalty": AQM | {"n_penalized": 0},
    "aqm no augmentation": AQM | {"augment": False},
    "aqm npu": AQM | {"strategy": "npu"},
    "aqm random": AQM | {"strategy": "random"},
    "aqm full": AQM | {"metric": "full"},
}


def person(y, error_rate, seed):
    """An oracle that is wrong about a share of the pairs, and stays so when asked again."""

    def same(i, j):
        slip = np.random.default_rng([seed, min(i, j), max(i, j)]).random() < error_rate
        return (y[i] == y[j]) != slip

    return same


def curve(method, X, y, seed, most):
    """The score at each budget up to `most`."""
    k, budgets = y.max() + 1, [q for q in BUDGETS if q <= most]
    if method in PEERS:
        from benchmarks.clustering import pair_peers

        return pair_peers.curve(method, X, y, seed, most)
    if method == "k-means":
        labels = KMeans(k, n_init=10, random_state=seed).fit_predict(X)
        return dict.fromkeys(budgets, adjusted_rand_score(y, labels))
    from truedraw.cluster import ActiveClustering

    model = ActiveClustering(k, random_state=seed, warm_start=True).set_params(**METHODS[method])
    oracle = person(y, 0.1 if "wrong" in method else 0, seed)
    return {
        q: adjusted_rand_score(y, model.set_params(max_queries=q).fit(X, oracle=oracle).labels_)
        for q in budgets
    }


if __name__ == "__main__":
    parser = harness.parser(__doc__.splitlines()[0])
    parser.add_argument("--peers", action="store_true", help="the peers, in place of our methods")
    parser.add_argument("--methods", nargs="+", choices=[*METHODS, *PEERS])
    parser.add_argument("--data", nargs="+", default=NAMES, choices=NAMES)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--most", type=int, default=200, choices=BUDGETS, help="questions a run")
    args = parser.parse_args()
    if args.quick:
        args.methods, args.data, args.seeds, args.most = ["auto", "aqm"], ["iris"], 1, 10
    methods = args.methods or (PEERS if args.peers else METHODS)
    for seed, method, data in product(range(args.seeds), methods, args.data):
        path = harness.RESULTS / ("pair_peers.csv" if method in PEERS else "pair_curves.csv")
        saved = pd.read_csv(path, index_col=KEY) if path.exists() and not args.quick else None
        if saved is not None and (method, data, seed) in saved[str(args.most)].dropna():
            continue
        start = time.process_time()
        scores = curve(method, *load(data, seed), seed, args.most)
        row = {"method": method, "data": data, "seed": seed}
        row |= {str(q): f"{scores[q]:.3f}" if q in scores else "" for q in BUDGETS}
        print(*row.values(), f"cpu_seconds={time.process_time() - start:.1f}", flush=True)
        if not args.quick:
            harness.save(path, KEY, row)
