"""How many new texts `predict` leaves out, when a quarter of banking's intents are new."""

import numpy as np
import pandas as pd

from benchmarks import harness
from benchmarks.clustering import pair_data
from truedraw.cluster import InteractiveClustering
from truedraw.ui import load_items

OLD_SHARE = 0.7  # of the other intents' rows, which make up the old table


def measure(X, y, seed):
    rng = np.random.default_rng(seed)
    intents = np.unique(y)
    is_new_kind = np.isin(y, rng.permutation(intents)[: len(intents) // 4])
    is_old = ~is_new_kind & (rng.random(len(y)) < OLD_SHARE)
    is_left_out = InteractiveClustering(X[is_old]).predict(X) < 0
    others = is_left_out[~is_new_kind & ~is_old]
    return {"seed": seed, "new_kinds": is_left_out[is_new_kind].mean(), "others": others.mean()}


if __name__ == "__main__":
    args = harness.parser(__doc__).parse_args()
    table = pd.read_csv(pair_data.TABLES / "banking.csv")[: 200 if args.quick else None]
    X, y = load_items(table, text="text").X, table.label.to_numpy()
    cases = [(X, y, seed) for seed in range(100, 101 if args.quick else 110)]
    harness.collect("new_kinds", ["seed"], measure, cases, quick=args.quick)
