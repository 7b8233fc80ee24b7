import numpy as np

from truedraw.engine.chain.repeats import Repeats


def alarms(values, stay):
    """In 1,000 rounds of eight chains, each of which keeps its point with chance `stay`."""
    rng, repeats = np.random.default_rng(0), Repeats()
    points, count = rng.integers(values, size=(8, 1)), 0
    for _ in range(1000):
        points = np.where(rng.random((8, 1)) < stay, points, rng.integers(values, size=(8, 1)))
        count += repeats.are_too_many(points)
    return count


def test_one_repeat_in_200_is_noticed_but_not_without_end():
    assert alarms(10**9, stay=0.005) == 3


def test_independent_samples_raise_no_alarm_however_few_the_points():
    assert alarms(10**9, stay=0) == 0
    assert alarms(3, stay=0) == 0
