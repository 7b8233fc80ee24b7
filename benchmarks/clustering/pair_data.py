"""The data sets that the pair benchmarks share.

The peers' environment imports this too, so it needs only numpy and scikit-learn.
"""

from pathlib import Path

import numpy as np
from sklearn import datasets
from sklearn.preprocessing import scale

TABLES = Path(__file__).resolve().parents[3] / "shared" / "data" / "tables"
BUNDLED = ["iris", "wine", "breast_cancer", "digits"]
FILES = ["penguins", "seeds", "segmentation", "urban_land_cover", "meu_mobile"]
SIMULATED = ["simulation", "simulation_mixed"]
NAMES = BUNDLED + (FILES if TABLES.is_dir() else []) + SIMULATED
BUDGETS = [10, 25, 50, 75, 100, 150, 200]
PEERS = ["COBRAS", "NPU + COPKMeans", "NPU + PCKMeans", "NPU + MPCKMeans"]


def simulation(seed, mixed, k=5, size=60, irrelevant=30):
    """The simulation of Deng, Yuan, Fu and Qu: k features that matter among many that do not."""
    rng = np.random.default_rng(seed)
    y = np.repeat(np.arange(k), size)
    rows = np.arange(len(y))
    X = rng.standard_normal((len(y), k + irrelevant))
    X[rows, y] += 3
    X[rows, k + rng.integers(irrelevant, size=len(y))] += rng.choice([-3, 3], len(y))
    if mixed:
        U, singular, _ = np.linalg.svd(rng.standard_normal((k + irrelevant,) * 2))
        X = X @ (U * singular) @ U.T
    return X, y


def load(name, seed):
    """Features and classes. Columns are standardised, except the pixels of digits."""
    if name in SIMULATED:
        X, y = simulation(seed, mixed=name.endswith("mixed"))
    elif name in BUNDLED:
        X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    else:
        table = np.loadtxt(TABLES / f"{name}.csv", str, delimiter=",", skiprows=1)
        X, y = table[:, :-1].astype(float), np.unique(table[:, -1], return_inverse=True)[1]
    # Most tables are sorted by class, which must not help a method that breaks ties by row.
    order = np.random.default_rng(seed).permutation(len(y))
    return (X if name == "digits" else scale(X))[order], y[order]
