"""`truedraw sample`: write random solutions of a model as CSV, and say if they are not exact."""

from pathlib import Path
from typing import Any

import click

import truedraw
from truedraw.ui.cli import options
from truedraw.ui.cli.integer_csv import csv_header, csv_rows
from truedraw.ui.cli.output import atomic_output


@click.command()
@options.model
@click.option("-n", default=1000, type=click.IntRange(min=0), help="How many samples [1000].")
@click.option("--seed", type=click.IntRange(min=0), help="The same seed gives the same samples.")
@options.output
@options.beta
@options.weights
@options.within
@options.over
@click.option("--replace/--no-replace", default=True, help="--no-replace gives distinct samples.")
@click.option("--method", help="auto (the default), compile, gumbel, gumbel-plain or chain.")
@click.option(
    "--exact/--no-exact", default=True, help="--no-exact uses chains where exact draws are slow."
)
@click.option("--backend", help="The LP solver: highs (the default), cbc, glpk, scip or cplex.")
@options.time_limit
@options.memory_limit
@click.option("--anytime", is_flag=True, help="At a limit, accept Gumbel samples that are inexact.")
@click.option("-j", "--n-jobs", type=int, help="Worker processes [1]; -1 uses every core.")
@options.progress
def sample(model: Path, n: int, output: Path | None, **keywords: Any) -> None:
    """Write random samples of MODEL as CSV.

    They are exact unless you ask otherwise. MODEL is an MPS, LP, OPB, DIMACS CNF or UAI file,
    which may be compressed.
    """
    problem, keywords = options.load(model, keywords)
    reached_limit = False
    chain_statistics = []
    with atomic_output(output, problem.paths) as stream:
        sampler = truedraw.Sampler(problem, **keywords)
        for index, batch in enumerate(sampler.batches(n)):
            if index == 0:
                stream.write(csv_header(batch.names))
            stream.writelines(csv_rows(batch.values))
            reached_limit |= bool(batch.gaps.any())
            if batch.stats.rhat is not None and batch.stats.ess is not None:
                chain_statistics.append((batch.stats.rhat, batch.stats.ess))
    if chain_statistics:
        rhats, sizes = zip(*chain_statistics, strict=True)
        click.echo(
            f"These samples are not exact: they come from Markov chains that agreed (worst R-hat "
            f"{max(rhats):.3f}, effective sample size {sum(sizes):,.0f} of {n:,}).",
            err=True,
        )
    elif reached_limit:
        click.echo("Warning: a search reached its limit, so these samples are not exact.", err=True)
    elif not keywords["exact"]:
        click.echo("These samples are exact: no chains were needed.", err=True)
