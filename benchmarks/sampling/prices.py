"""Nanoseconds for each unit of work that the planner counts. `engine/costs.py` aims at 1."""

import math
import time
from collections import defaultdict

import numpy as np
from scipy.stats import gmean

from benchmarks import harness
from benchmarks.sampling import families, field
from benchmarks.sampling.speed import as_model
from truedraw._limits import Limits
from truedraw.engine.refiners.compilers import compilers
from truedraw.engine.refiners.matching import Matcher
from truedraw.engine.refiners.relaxing import Relaxer
from truedraw.engine.refiners.splitting import Splitter
from truedraw.engine.rejection import RejectionSampler
from truedraw.engine.structure import Structure
from truedraw.presolve.pipeline import Presolved

FIELD = ["sortition", "teams", "wedding", "table3", "config"]
MODELS = families.CORE | {name: field.FIELD[name] for name in FIELD}
WORK = 2e8  # of each refiner
PROPOSALS = 2000


def timed(function, *arguments):
    start = time.process_time()
    result = function(*arguments)
    return result, 1e9 * (time.process_time() - start)


def prices(name):
    """The kind of each refiner and of its last envelope, with its time over its counted work."""
    model, limits = as_model(MODELS[name]()), Limits()
    target = Presolved(model, None, model.log_weight, limits).whole(model.log_weight)
    structure = Structure(target.program)
    others = [Relaxer(structure, target), Matcher(target), Splitter(structure, target)]
    for refiner in [*compilers(structure, target), *others]:
        nanoseconds, envelope = 0.0, None
        while refiner.spent < WORK and refiner.next_work < math.inf:
            refined, step = timed(refiner.refine, limits)
            nanoseconds += step
            envelope = refined or envelope
        if refiner.spent > WORK / 100:
            yield type(refiner).__name__, nanoseconds / refiner.spent
        if envelope and math.isfinite(envelope.log_mass):
            sampler, rng = RejectionSampler(target, envelope), np.random.default_rng(0)
            batch, nanoseconds = timed(sampler.accept, PROPOSALS, PROPOSALS, rng, limits)
            yield type(envelope).__name__, nanoseconds / batch.work


def summary(kind, ratios):
    return {"kind": kind, "mean": gmean(ratios), "least": min(ratios), "most": max(ratios)}


def main():
    quick = harness.parser(__doc__).parse_args().quick
    harness.import_everything()
    ratios = defaultdict(list)
    for name in ["knapsack-30"] if quick else MODELS:
        for kind, ratio in prices(name):
            ratios[kind].append(ratio)
    harness.collect("prices", ("kind",), summary, ratios.items(), quick=quick)


if __name__ == "__main__":
    main()
