"""The chance that a row belongs to a neighbourhood, from a random forest's leaves."""

import numpy as np
from sklearn import config_context
from sklearn.tree import DecisionTreeRegressor

from truedraw.model.core import Floats, Ints

TREES = 50


def forest_chances(Z: Floats, labels: Ints, placed: Ints, rng: np.random.Generator) -> Floats:
    """r[i, m] ∝ the mean share of trees that put row i in a leaf with a member of neighbourhood m.

    `placed` is each row's neighbourhood or −1, and the trees are trained on `labels`.
    """
    n, members = len(Z), np.flatnonzero(placed >= 0)
    features, state = Z.astype(np.float32), np.random.RandomState(rng.integers(2**32))
    r = np.full((n, placed.max() + 1), 1e-12)
    one_hot = np.eye(labels.max() + 1)[labels]
    # Tree by tree, since RandomForestClassifier's own overhead is most of its time at these sizes.
    # Squared error on one-hot labels is the Gini impurity, without a check of the labels a tree.
    with config_context(skip_parameter_validation=True):
        for drawn in rng.integers(n, size=(TREES, n)):
            tree = DecisionTreeRegressor(max_features="sqrt", random_state=state)
            leaf = tree.fit(features[drawn], one_hot[drawn], check_input=False).tree_.apply(
                features
            )
            held = np.zeros((leaf.max() + 1, r.shape[1]))
            np.add.at(held, (leaf[members], placed[members]), 1)
            r += held[leaf]
    r /= np.bincount(placed[members])
    r[members] = np.eye(r.shape[1])[placed[members]]
    chances: Floats = r / r.sum(axis=1, keepdims=True)
    return chances
