"""Turn off each refiner, table order and presolve step in turn, and time the samples again.

A mechanism is turned off only on the models where it gave something: the envelope that was drawn
from, that envelope's order, or a change to the rows.
"""

import math
import time
from contextlib import ExitStack
from functools import partial
from unittest.mock import patch
from weakref import WeakKeyDictionary

import truedraw as td
from benchmarks import harness
from benchmarks.sampling import continuous, families, field, natural, speed
from truedraw.engine.planner import Planner
from truedraw.engine.refiners import compilers, cutting, matching, relaxing, shuffling, splitting
from truedraw.engine.tables import shapes
from truedraw.presolve import integers, reduce

SAMPLES = 100
ENOUGH = 4  # times the usual seconds, after which a mechanism has shown its worth
FILES = (".cnf", ".dimacs", ".opb", ".uai")

REFINERS = {
    "tables": compilers.TableCompiler,
    "search": compilers.Searcher,
    "variable elimination": compilers.Eliminator,
    "enumeration": compilers.Enumerator,
    "relaxed tables": relaxing.Relaxer,
    "shuffles": shuffling.Shuffler,
    "split boxes": splitting.Splitter,
    "assignment": matching.Matcher,
    "cuts": cutting.Cutter,
}
# Where each step is looked up. Each gives something false or empty where it finds nothing.
STEPS = {
    "solving equalities": (reduce, "solve_equalities"),
    "solving margins": (reduce, "solve_margins"),
    "removing slack": (reduce, "remove_slack"),
    "merging copies": (reduce.kernels, "merge_copies"),
    "tightening bounds": (reduce.kernels, "tighten_bounds"),
    "switch rows": (shapes.kernels, "find_switches"),
    "adopting determined integers": (integers.IntegerForm, "worth_adopting"),
}


def from_group(group, name):
    problem = speed.GROUPS[group][name]()
    return problem, field.keywords(name, problem)


def from_file(path):
    return td.read(path), {}


MODELS = {
    name: partial(from_group, group, name)
    for group, names in speed.GROUPS.items()
    if group not in ("small", "fresh", "held-out")
    for name in names
}
MODELS |= {f"natural {name}": build for name, build in natural.MODELS.items()}
MODELS |= {f"continuous {name}": build for name, build in continuous.MODELS.items()}
MODELS |= {
    path.name: partial(from_file, path)
    for path in sorted(families.DATA.glob("*"))
    if path.suffix in FILES
}


def turned_off(name):
    if name in REFINERS:
        never = property(lambda _: math.inf, lambda *_: None)
        return patch.object(REFINERS[name], "next_work", never, create=True)
    if name in STEPS:
        nothing = () if name in ("switch rows", "adopting determined integers") else None
        return patch.object(*STEPS[name], lambda *_: nothing)
    return patch.dict(shapes.ORDERS, {name: lambda _: None})


def shape_of(refiner, limits):
    """Along which its latest tables were joined; None for other refiners."""
    if isinstance(refiner, compilers.TableCompiler):
        return refiner.structure.layout.shapes(limits)[refiner._rank]
    if isinstance(refiner, relaxing.Relaxer):
        return refiner._structure.layout.shapes(limits)[refiner._built.shape]
    return None


def watching(used):
    """Patches that add to `used` the name of each mechanism that gives something."""
    orders = {}
    makers = WeakKeyDictionary()  # of each envelope

    def watch_step(name, step):
        def watched(*arguments):
            found = step(*arguments)
            if len(found) if hasattr(found, "__len__") else found:
                used.add(name)
            return found

        return watched

    def watch_order(name, order):
        def watched(maker):
            if (shape := order(maker)) is not None:
                orders[shape] = name
            return shape

        return watched

    def watch_refiner(name, refine):
        def watched(refiner, limits):
            if (envelope := refine(refiner, limits)) is not None:
                makers[envelope] = {name, orders.get(shape_of(refiner, limits), name)}
            return envelope

        return watched

    def watched_plan(*arguments, plan=Planner.plan, **keywords):
        sampler = plan(*arguments, **keywords)
        used.update(makers.get(sampler.envelope, ()))
        return sampler

    yield patch.object(Planner, "plan", watched_plan)
    yield patch.dict(shapes.ORDERS, {k: watch_order(k, v) for k, v in shapes.ORDERS.items()})
    for name, (owner, attribute) in STEPS.items():
        yield patch.object(owner, attribute, watch_step(name, getattr(owner, attribute)))
    for name, refiner in REFINERS.items():
        yield patch.object(refiner, "refine", watch_refiner(name, refiner.refine))


def seconds(problem, keywords, limit):
    """CPU seconds, the least of three if they are few; inf past the limit."""
    times = []
    while len(times) < 3 and sum(times) < 0.1:
        start = time.process_time()
        try:
            td.sample(problem, SAMPLES, seed=0, time_limit=limit, **keywords)
        except td.TruedrawError:
            return math.inf
        times.append(time.process_time() - start)
    return min(times)


def job(name, limit):
    harness.import_everything()
    problem, keywords = MODELS[name]()
    yield
    used = set()
    with ExitStack() as stack:
        for watch in watching(used):
            stack.enter_context(watch)
        usual = seconds(problem, keywords, limit)
    if usual < 1:  # the first call also warms the caches
        usual = seconds(problem, keywords, limit)
    yield {"seconds": usual}
    for mechanism in sorted(used) if usual < math.inf else []:
        with turned_off(mechanism):
            yield {mechanism: seconds(problem, keywords, ENOUGH * usual + 0.2)}


def measure(name, limit):
    run = harness.run(job, name, limit, limit=100 * limit)
    figures = {key: value for item in run.items for key, value in item.items()}
    return {"model": name, "status": run.status, **figures}


def main():
    parser = harness.parser(__doc__.splitlines()[0], limit=10)
    parser.add_argument("--model", nargs="+", choices=MODELS, metavar="NAME")
    options = parser.parse_args()
    names = options.model or list(MODELS)[: 1 if options.quick else None]
    cases = [(name, options.limit) for name in names]
    harness.collect("ablation", ("model",), measure, cases, quick=options.quick)


if __name__ == "__main__":
    main()
