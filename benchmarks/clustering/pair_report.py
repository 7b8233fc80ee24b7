"""Print the pair tables, and redraw the plot of docs/clustering-figures.md, from saved results."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from benchmarks import harness
from benchmarks.clustering.pair_data import BUDGETS, BUNDLED, FILES, PEERS, SIMULATED

PLOT = Path(__file__).parents[2] / "docs" / "images" / "pair-questions.png"
DATA = BUNDLED + FILES + SIMULATED
STYLES = {
    "auto": {"color": "black", "linewidth": 2.5},
    "auto without k": {"color": "black", "linestyle": "--"},
    "aqm": {"color": "#d55e00", "linewidth": 2},
    "COBRAS": {"color": "#cc79a7", "marker": "o"},
    "NPU + COPKMeans": {"color": "#e69f00", "marker": "s"},
    "NPU + PCKMeans": {"color": "#0072b2", "marker": "^"},
    "NPU + MPCKMeans": {"color": "#009e73", "marker": "v"},
    "k-means": {"color": "grey", "linestyle": ":"},
}


def mean_scores():
    """By method and data set, at each budget that all the seeds reached; and the seeds' number."""
    runs = pd.concat(pd.read_csv(harness.RESULTS / f"pair_{of}.csv") for of in ("curves", "peers"))
    groups = runs.drop(columns="seed").rename(columns={str(q): q for q in BUDGETS})
    groups = groups.groupby(["method", "data"], sort=False)
    return groups.mean().where(groups.count().eq(groups.size(), axis=0)), groups.size()


def tables(scores, seeds):
    means = scores.loc[list(STYLES), [25, 50, 100, 200]].groupby("method", sort=False)
    yield "Mean over the data sets", means.mean().where(means.count() == len(DATA))
    at_100 = scores[100].unstack("method").reindex(DATA)
    best = {"best peer": at_100[PEERS].max(axis=1), "which": at_100[PEERS].idxmax(axis=1)}
    yield "After 100 questions", at_100[["auto", "auto without k", "aqm", "k-means"]].assign(**best)
    noisy = scores[200].unstack("method").reindex(DATA).filter(regex="wrong|k-means")
    yield "After 200 questions, 10% answered wrongly", noisy.dropna()
    for q in (25, 50, 100):
        parts = scores[q].unstack("method").reindex(DATA).filter(like="aqm").dropna().T
        yield f"The parts of AQM, after {q} questions", parts.assign(mean=parts.mean(axis=1))
    yield "Runs with fewer seeds", seeds[seeds < seeds.max()].reset_index(level=1, name="seeds")


def plot(scores):
    figure = Figure(figsize=(12, 8), layout="constrained")
    *panels, corner = figure.subplots(3, 4, sharey=True).flat
    for axes, data in zip(panels, DATA, strict=True):
        for method, style in STYLES.items():
            axes.plot(scores.loc[method, data].dropna(), label=method, markersize=3, **style)
        axes.set(title=data, xlim=(0, BUDGETS[-1]), ylim=(0, 1.02))
        axes.grid(alpha=0.3)
    corner.legend(*axes.get_legend_handles_labels(), loc="center", frameon=False)
    corner.set_axis_off()
    figure.supxlabel("questions")
    figure.supylabel("adjusted Rand index")
    return figure


if __name__ == "__main__":
    args = harness.parser(__doc__).parse_args()
    scores, seeds = mean_scores()
    for title, table in tables(scores, seeds):
        print(f"## {title}\n\n{table.to_markdown(floatfmt='.3f')}\n")
    figure = plot(scores)
    if not args.quick:
        PLOT.parent.mkdir(exist_ok=True)
        figure.savefig(PLOT, dpi=90)
