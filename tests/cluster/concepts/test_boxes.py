import numpy as np
import pytest

import truedraw as td
from truedraw.cluster import Boxes, Different, InteractiveClustering, Same, SimulatedUser, Subsets


def test_the_model_does_not_grow_with_the_rows():
    X, shapes = np.random.default_rng(0).random((20_000, 2)), set()
    for m in (200, 20_000):
        run = InteractiveClustering(X[:m], Boxes(), tolerance=0)
        run.tell([Same(0, 1), Different(2, 3)])
        shapes.add(run.posterior.model.A.shape)
    assert len(shapes) == 1


def test_intervals_take_few_answers():
    x = np.random.default_rng(0).random(5000)
    assert InteractiveClustering(x, Boxes(), tolerance=0).fit(SimulatedUser(x > 0.37), 30).done


@pytest.mark.parametrize("concepts", [Boxes(), Subsets(closure="box")], ids=repr)
def test_the_closure_is_the_bounding_box(concepts):
    X = np.array([[0, 0], [2, 2], [1, 2], [1, 3], [2, 0]], dtype=float)
    assert concepts.over(X, None).closure(np.array([0, 1])).tolist() == [0, 1, 2, 4]


def test_refusals():
    with pytest.raises(td.ModelError, match="Neighbors"):
        InteractiveClustering(np.eye(65), Boxes(), tolerance=0).ask()
    with pytest.raises(td.ModelError, match="closure"):
        Subsets(closure="hull")
