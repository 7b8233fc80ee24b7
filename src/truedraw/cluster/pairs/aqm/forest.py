"""The chance that a row belongs to a neighbourhood, from a random forest's leaves."""

import numpy as np
from sklearn import config_context
from sklearn.tree import DecisionTreeRegressor

from truedraw.cluster.inference.geometry import TINY
from truedraw.model.core import Floats, Ints

TREES = 50


def forest_chances(Z: Floats, labels: Ints, placed: Ints, rng: np.random.Generator) -> Floats:
    """r[i, m] ∝ the mean share of trees that put row i in a leaf with a member of neighbourhood m.

    Z has the rows in the learned metric, and `placed` each row's neighbourhood or −1. The trees are
    trained on `labels`.
    """
    n = len(Z)
    members = np.flatnonzero(placed >= 0)
    features = Z.astype(np.float32)
    state = np.random.RandomState(rng.integers(2**32))
    r = np.full((n, placed.max() + 1), TINY)
    one_hot = np.eye(labels.max() + 1)[labels]
    # Tree by tree, since RandomForestClassifier's own overhead is most of its time at these sizes.
    # Squared error on one-hot labels is the Gini impurity, and spares each tree a check of labels.
    with config_context(skip_parameter_validation=True):
        for drawn in rng.integers(n, size=(TREES, n)):
            tree = DecisionTreeRegressor(max_features="sqrt", random_state=state)
            tree.fit(features[drawn], one_hot[drawn], check_input=False)
            leaf = tree.tree_.apply(features)
            in_leaf = np.zeros((leaf.max() + 1, r.shape[1]))
            np.add.at(in_leaf, (leaf[members], placed[members]), 1)
            r += in_leaf[leaf]
    r /= np.bincount(placed[members])
    r[members] = np.eye(r.shape[1])[placed[members]]
    chances: Floats = r / r.sum(axis=1, keepdims=True)
    return chances
