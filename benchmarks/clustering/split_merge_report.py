"""Print the exact loop's tables from the saved results, for docs/clustering-figures.md."""

import pandas as pd
from scipy.stats import gmean

from benchmarks import harness
from benchmarks.clustering.split_merge import BOXES, SCALE, TABLES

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


def report(source):
    results = pd.read_csv(source)
    tables = {suite: summary(results, suite) for suite in COLUMNS if suite in set(results.suite)}
    for suite, table in tables.items():
        print(f"## {suite}\n\n{table.round(2).to_markdown()}\n")
        if suite == "tables":
            print(f"Geometric mean of the ratio: {gmean(table.ratio):.3f}\n")
        if suite == "guess":
            print(f"Means: {table.ari.mean():.3f}, k-means {table.kmeans_ari.mean():.3f}\n")


if __name__ == "__main__":
    report(harness.RESULTS / "split_merge.csv")
