"""`truedraw demo`: three short examples that need no files."""

import itertools
import time
from collections import Counter
from typing import Any

import click
import numpy as np

import truedraw
from truedraw.check.verdict import check

_NURSES = "ABCDEF"
_DAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
_SHIFT_NAMES = ("early", "late", "night")
_SHIFTS = len(_SHIFT_NAMES)


@click.command()
@click.option("--seed", default=0, type=click.IntRange(min=0), help="For every draw [0].")
def demo(seed: int) -> None:
    """Draw rosters, expose a biased sampler, and cluster irises."""
    show_rosters(seed)
    show_bias(seed)
    show_clustering(seed)


def roster() -> Any:
    import pulp

    from truedraw.model.pulp_io import add_variable

    problem = pulp.LpProblem("roster")
    days = range(len(_DAYS))
    shifts = range(_SHIFTS)
    works = {
        (d, s, n): add_variable(problem, f"works_{d}_{s}_{n}", 0, 1, "Integer")
        for d, s, n in itertools.product(days, shifts, _NURSES)
    }
    for d, s in itertools.product(days, shifts):
        problem += pulp.lpSum(works[d, s, n] for n in _NURSES) == 1
    for n in _NURSES:
        week = pulp.lpSum(works[d, s, n] for d in days for s in shifts)
        problem += week >= 3
        problem += week <= 4
        for d in days:
            problem += pulp.lpSum(works[d, s, n] for s in shifts) <= 1
        for d in days[1:]:
            problem += works[d - 1, _SHIFTS - 1, n] + works[d, 0, n] <= 1
    return problem


def show_rosters(seed: int) -> None:
    _heading("1. Rosters from a PuLP model")
    click.echo("Six nurses, one a shift, 3 or 4 shifts each, at most one a day, and no early")
    click.echo("shift after a night. Every valid roster is equally likely.\n")
    problem = roster()
    started = time.perf_counter()
    samples = truedraw.sample(problem, n=1000, seed=seed)
    click.echo(f"Drew 1,000 in {time.perf_counter() - started:.1f} s. The first two:\n")
    click.echo(" " * 9 + "     ".join([" ".join(_DAYS)] * 2))
    for s, shift in enumerate(_SHIFT_NAMES):
        weeks = [
            "   ".join(n for d in range(len(_DAYS)) for n in _NURSES if x[f"works_{d}_{s}_{n}"])
            for x in (samples[0], samples[1])
        ]
        click.echo(f"  {shift:8}" + "       ".join(weeks))


def show_bias(seed: int, n: int = 2000) -> None:
    _heading('2. "Random objective, then solve" is not uniform')
    weights = np.array([2, 3, 4, 7, 9])
    capacity = 11
    model = truedraw.Model.from_arrays([weights], None, capacity)
    points = np.array([x for x in itertools.product((0, 1), repeat=5) if weights @ x <= capacity])
    click.echo(
        f"Items of weight {', '.join(map(str, weights))} fit a knapsack of {capacity} in "
        f"{len(points)} ways, so each should have {1 / len(points):.1%}.\n"
    )
    # The points are so few that each objective is maximised by enumeration.
    objectives = np.random.default_rng(seed).normal(size=(len(weights), n))
    draws = {
        "random objective": points[(points @ objectives).argmax(axis=0)],
        "truedraw": truedraw.sample(model, n=n, seed=seed).values,
    }
    counts = [Counter(map(tuple, values)) for values in draws.values()]
    shares = np.array([[count[tuple(x)] / n for count in counts] for x in points])

    def line(label: str, cells: Any) -> None:
        click.echo((f"  {label:17}" + "".join(f"{cell:30}" for cell in cells)).rstrip())

    line("packed", draws)
    for k in np.argsort(-shares[:, 0], kind="stable"):
        packed = "+".join(map(str, weights[points[k] == 1])) or "nothing"
        line(packed, (f"{share:5.1%} {'#' * round(share * 120)}" for share in shares[k]))
    distances = np.abs(shares - 1 / len(points)).sum(axis=0) / 2
    line("total variation", (f"{distance:.3f} from uniform" for distance in distances))
    verdicts = [check(model, values, seed=seed) for values in draws.values()]
    line(
        "truedraw check", (f"{'passed' if v else 'FAILED'}, p = {v.p_value:.2g}" for v in verdicts)
    )


def show_clustering(seed: int) -> None:
    from sklearn.datasets import load_iris
    from sklearn.metrics import adjusted_rand_score

    from truedraw.cluster import InteractiveClustering, SimulatedUser

    _heading("3. Clusters from feedback")
    click.echo("Fisher's 150 irises. A simulated user who knows the species says only")
    click.echo('"split this cluster" or "merge those two".\n')
    X, species = load_iris(return_X_y=True)
    run = InteractiveClustering(X, seed=seed, tolerance=0).fit(SimulatedUser(species, seed=seed))
    sizes = ", ".join(str(size) for size in Counter(run.labels_.tolist()).values())
    click.echo(f"After {len(run.answers)} answers: clusters of {sizes} flowers.")
    score = adjusted_rand_score(species, run.labels_)
    click.echo(f"Adjusted Rand index against the species: {score:.2f} (1 is a perfect match).")


def _heading(text: str) -> None:
    click.secho(f"\n{text}\n", bold=True)
