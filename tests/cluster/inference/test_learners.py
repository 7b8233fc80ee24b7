import numpy as np
import pytest
from cluster.small import blobs

from truedraw.cluster.inference import learners
from truedraw.cluster.inference.claims import Examples
from truedraw.cluster.inference.geometry import Geometry
from truedraw.cluster.inference.pool import stack


def test_a_process_predicts_each_example_from_the_others():
    X, y = blobs(20)
    geometry = Geometry(X, 0)
    rows = np.arange(0, 60, 5)
    examples = Examples(rows, y[rows], np.ones(12, bool), np.zeros(3, bool), rows[::4])
    kernel = learners.graph_kernel(geometry)
    fit = learners.gaussian_process(kernel, 0.05, examples)
    targets = (examples.indicators - 1 / 3) / 2  # four examples share each label's weight
    for at, row in enumerate(rows):
        others = np.delete(rows, at)
        dual = np.linalg.solve(
            kernel(others, others) + 0.05 * np.eye(11), np.delete(targets, at, 0)
        )
        assert fit.held_out[at] == pytest.approx((kernel(row[None], others) @ dual)[0], abs=1e-5)


def test_trees_do_not_judge_an_example_that_they_have_seen():
    rng = np.random.default_rng(0)
    columns, labels = rng.random((200, 4), dtype=np.float32), rng.integers(2, size=200)
    fit, _ = learners.extra_trees(columns, np.arange(200), np.eye(2)[labels])
    assert (fit.scores(np.arange(200)).argmax(axis=1) == labels).all()
    assert np.mean(fit.held_out.argmax(axis=1) == labels) < 0.6


def test_stacking_trusts_the_learner_that_predicts_the_answers():
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=100)
    scores = rng.normal(size=(2, 100, 3))
    assert stack(scores, labels, np.array([1.0, 3.0])) == pytest.approx([0.25, 0.75], abs=0.15)
    scores[0] += 2 * np.eye(3)[labels]
    assert stack(scores, labels, np.array([1.0, 3.0]))[0] > 0.6
