"""Small assignment models, with their points."""

import itertools

import numpy as np

import truedraw as td


def staffing(persons, low, high, seed, budget=None):
    """A model where place k takes low[k] to high[k] persons, and its points' log weights."""
    rng, places = np.random.default_rng(seed), len(high)
    size = persons * places
    cost, weight = rng.integers(1, 10, size), rng.normal(0, 0.6, size)
    each, every = np.kron(np.eye(persons), np.ones(places)), np.tile(np.eye(places), persons)
    A = np.vstack([each, every, cost])
    low, high = np.r_[[1] * persons, low, 0], np.r_[[1] * persons, high, budget or np.inf]
    allowed = rng.random(size) < 0.9
    choices = list(itertools.product(range(places), repeat=persons))
    points = np.eye(places, dtype=int)[choices].reshape(-1, size)
    holds = ((points @ A.T >= low) & (points @ A.T <= high)).all(1) & (points <= allowed).all(1)
    truth = {tuple(point.tolist()): point @ weight for point in points[holds]}
    return td.Model.from_arrays(A, low, high, 0, allowed, weight), truth


CASES = {
    "square": (5, [1] * 5, [1] * 5, 0),
    "spare places": (3, [0] * 5, [1] * 5, 1),
    "some must be filled": (4, [1, 0, 0, 1, 0], [1] * 5, 2),
    "teams": (6, [3, 2, 1], [3, 2, 1], 3),
    "a place with room for two": (4, [0] * 4, [2, 1, 1, 1], 4),
    "a budget": (5, [1] * 5, [1] * 5, 5, 22),
}
