"""How long after its time limit a call on a very large model ends.

python -m benchmarks.numbers.time_limits [--sizes 100000 1000000] [--limit 2] [MODEL ...]

The library's clock is replaced by CPU time, so that a busy machine gives the same figures. The
longest gap between two looks at that clock is the most that any shorter limit is overrun by.
"""

import argparse
import time
from unittest.mock import patch

import numpy as np
from scipy.sparse import diags_array, eye_array, kron

import truedraw as td

arrays = td.Model.from_arrays


def _chain(n, first, second):
    return diags_array([first, second], offsets=[0, 1], shape=(n - 1, n), dtype=float).tocsr()


def blocks(n):
    return arrays(kron(eye_array(n // 4), np.ones((1, 4))), None, 2), {}


def decimal_chain(n):
    return arrays(_chain(n, 0.3, 0.7), None, 1.5, upper=3), {}


def chain_over(n):
    model = arrays(_chain(n, 1, 1), 1, 3, upper=2)
    return model, {"over": model.names[::2]}


def continuous_chain(n):
    model = arrays(_chain(n, 0.3, 0.7), 0.5, 1.5, upper=3, integrality=np.arange(n) % 2 == 0)
    return model, {"over": model.names[::2]}


def unbounded_chain(n):
    return arrays(_chain(n, 1, 1), None, 3, upper=None), {}


def random_floats(n):
    first, second = np.random.default_rng(0).uniform(1, 2, (2, n - 1))
    return arrays(_chain(n, first, second), None, 4, upper=3), {}


def chain_within(n):
    cost = np.random.default_rng(0).integers(-9, 0, n)
    return arrays(_chain(n, 1, 1), None, 1, objective=cost), {"within": 5}


def one_long_row(n):
    prices = np.random.default_rng(0).integers(1, 10_000, (1, n)) / 100
    return arrays(prices, None, 20.0 * n), {}


MODELS = {
    build.__name__: build
    for build in (
        *(blocks, decimal_chain, chain_over, continuous_chain),
        *(unbounded_chain, random_floats, chain_within, one_long_row),
    )
}


class CpuClock:
    def __init__(self):
        self.start = self._last = time.process_time()
        self.longest_gap = 0.0

    def time(self):
        now = time.process_time()
        self.longest_gap = max(self.longest_gap, now - self._last)
        self._last = now
        return now


def measure(model, options, limit):
    """How the call ended, its CPU seconds, and its longest gap."""
    clock = CpuClock()
    with patch("time.time", clock.time):
        try:
            td.sample(model, 1, seed=0, time_limit=limit, progress=False, **options)
            outcome = "sampled"
        except td.LimitError:
            outcome = "stopped"
    return outcome, clock.time() - clock.start, clock.longest_gap


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=list(MODELS))
    parser.add_argument("--sizes", type=int, nargs="+", default=[10**5, 10**6])
    parser.add_argument("--limit", type=float, default=2.0)
    arguments = parser.parse_args()
    td.sample(blocks(8)[0], 1)  # imports
    for name in arguments.models:
        for size in arguments.sizes:
            outcome, seconds, gap = measure(*MODELS[name](size), arguments.limit)
            print(f"{name:17}{size:9} {outcome} at {seconds:5.2f} s, gap {gap:.2f} s", flush=True)


if __name__ == "__main__":
    main()
