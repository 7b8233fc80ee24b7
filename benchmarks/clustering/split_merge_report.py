"""Print the tables of docs/clustering-figures.md, and draw its plot, from the saved results."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.stats import gmean

from benchmarks import harness
from benchmarks.clustering.split_merge import BOX_CLUSTERS, BOXES, SCALE, TABLES

PLOT = Path(__file__).parents[2] / "docs" / "images" / "split-merge-boxes.png"
COLUMNS = {
    "tables": ["answers", "tree", "ratio", "shown", "tree_shown", "median_seconds"],
    "boxes": ["answers", "most", "tree", "shown", "median_seconds"],
    "guess": ["ari", "kmeans_ari"],
    "scale": ["first_seconds", "median_seconds", "guess_seconds", "peak_mb"],
}


def summary(results, suite):
    """Means over the seeds, and how many of the runs ended as they should."""
    rows = results[results.suite == suite]
    ended = rows.done if suite in ("tables", "boxes") else rows.status == "ok"
    runs = rows.assign(ended=ended).groupby("data")
    means = runs.mean(numeric_only=True)
    means["ratio"], means["most"] = means.answers / means.tree, runs.answers.max()
    means["ended"] = runs.ended.sum().astype(str) + " of " + runs.size().astype(str)
    known = [name for name in dict.fromkeys(TABLES + BOXES + SCALE) if name in means.index]
    return means.loc[known, ["ended", *COLUMNS[suite]]]


def plot(boxes, path, d=2, k=BOX_CLUSTERS):
    boxes = boxes[boxes.index.str.endswith(f"x{d}")]
    m = np.array([int(name.split("x")[0]) for name in boxes.index])
    figure = Figure(figsize=(7, 4.2), layout="constrained")
    ax = figure.subplots()
    published, proven = (k * d * np.log2(m)) ** d, 32 * k * d * np.log(m * max(d, 2))
    ax.loglog(m, published, ":", color="0.3", label="Awasthi and Zadeh: $(kd\\,\\log_2 m)^d$")
    ax.loglog(m, proven, "--", color="C0", label="proven bound: $32\\,kd\\,\\ln(dm)$")
    ax.loglog(m, boxes.tree, "s-", color="C1", label="top-down tree, measured")
    ax.loglog(m, boxes.answers, "o-", color="C0", label="Boxes, measured")
    for x, y in zip(m, boxes.answers, strict=True):
        ax.annotate(f"{y:.0f}", (x, y), xytext=(0, 6), textcoords="offset points", ha="center")
    ax.set(xlabel="points, m", ylabel="answers", title=f"{k} boxes in {d} dimensions")
    figure.legend(loc="outside lower center", ncols=2, frameon=False)
    path.parent.mkdir(exist_ok=True)
    figure.savefig(path, dpi=110)


def report(source, path):
    results = pd.read_csv(source)
    tables = {suite: summary(results, suite) for suite in COLUMNS if suite in set(results.suite)}
    for suite, table in tables.items():
        print(f"## {suite}\n\n{table.round(2).to_markdown()}\n")
        if suite == "tables":
            print(f"Geometric mean of the ratio: {gmean(table.ratio):.3f}\n")
        if suite == "guess":
            print(f"Means: {table.ari.mean():.3f}, k-means {table.kmeans_ari.mean():.3f}\n")
        if suite == "boxes":
            plot(table, path)


if __name__ == "__main__":
    report(harness.RESULTS / "split_merge.csv", PLOT)
