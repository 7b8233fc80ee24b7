"""The Gumbel search on each LP backend: its cost a sample, and its distance from the truth."""

import sys
from dataclasses import replace
from functools import partial
from itertools import product

import truedraw as td
from benchmarks import harness
from benchmarks.sampling import families
from benchmarks.sampling.gumbel import METHODS, measure
from truedraw.backends import backend_name

BACKENDS = ["highs", "pulp-highs", "cbc", "glpk", "scip", "cplex"]


def posterior(concepts):
    """The cluster posterior of a simulated run on twelve iris rows, after its second split."""
    from sklearn.datasets import load_iris

    from truedraw import cluster

    X, y = (column[::13] for column in load_iris(return_X_y=True))
    run = cluster.InteractiveClustering(
        X, concepts=getattr(cluster, concepts)(), seed=0, tolerance=0
    )
    user, splits = cluster.SimulatedUser(y, seed=0), 0
    while splits < 2 and not run.done:
        answer = user(run.ask())
        run.tell(answer)
        splits += isinstance(answer, cluster.Split)
    return replace(run.posterior.model, over=None)


# Small enough to enumerate, and for the plain search to sample through PuLP.
MODELS = {
    "knapsack-10": families.SMALL["knapsack-10"],
    "ising-grid-2": partial(families.ising_grid, 2),
    "ising-mixed-4": partial(families.ising_clique, 4),
    "posterior-subsets": partial(posterior, "Subsets"),
    "posterior-neighbors": partial(posterior, "Neighbors"),
}


# With no exact envelope in reach, so that the default form of the search needs LPs too.
LARGE = {f"knapsack-{n}": partial(families.knapsack, n, fill=0.1) for n in (500, 1000)}


def compare(name, *arguments):
    return measure(name, *arguments, enumerable=name in MODELS)


def installed(backend):
    try:
        backend_name(backend.removeprefix("pulp-"))
    except td.ModelError as error:
        print(error, file=sys.stderr)  # it gives the install command
        return False
    return True


def main():
    parser = harness.parser(__doc__, limit=2)
    parser.add_argument("--family", nargs="+", choices=MODELS | LARGE)
    parser.add_argument("--backend", nargs="+", choices=BACKENDS)
    parser.add_argument("--method", nargs="+", choices=METHODS, default=METHODS)
    parser.add_argument("--samples", type=int, default=1000, help="stop after this many")
    parser.add_argument("--jobs", type=int, default=1, help="runs at once")
    options = parser.parse_args()
    names = options.family or (["knapsack-10"] if options.quick else MODELS | LARGE)
    backends = list(filter(installed, options.backend or BACKENDS[: 1 if options.quick else None]))
    n = 20 if options.quick else options.samples
    models = {name: (MODELS | LARGE)[name]() for name in names}
    cases = [
        (name, models[name], method, backend, n, options.limit)
        for name, method, backend in product(models, options.method, backends)
    ]
    key = ("family", "method", "backend")
    harness.collect("backends", key, compare, cases, quick=options.quick, jobs=options.jobs)


if __name__ == "__main__":
    main()
