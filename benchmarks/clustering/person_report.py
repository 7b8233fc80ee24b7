"""Print the first tables of docs/clustering-figures.md from the saved results."""

import pandas as pd

from benchmarks import harness
from benchmarks.clustering.person import BUDGETS
from benchmarks.clustering.person_data import HELD_OUT, TUNED

SCORES = [str(count) for count in BUDGETS]


def tables():
    runs = pd.read_csv(harness.RESULTS / "person.csv")
    for title, names in [("Tuned on", TUNED), ("Held out", HELD_OUT)]:
        some = runs[runs.data.isin(names)]
        yield title, some.groupby("method")[SCORES].mean()
        means = some.groupby(["method", "data"])[SCORES].mean()
        person = some[some.method == "person"].groupby("data")
        others = means[SCORES[-1]].unstack("method").drop(columns="person")
        extremes = {"worst seed": person[SCORES[-1]].min(), "fall": person.fall.max()}
        yield (
            f"{title}, by data set",
            means.loc["person"].assign(**extremes).join(others).loc[names],
        )
        gaps = person.mean(numeric_only=True).filter(like="miscalibration")
        yield f"{title}, calibration", gaps.agg(["mean", "max"])
    review = pd.read_csv(harness.RESULTS / "person_review.csv").sum(numeric_only=True)
    yield "Order", (review[["review", "confidence", "size"]] / review.pairs).to_frame()
    yield "Merges", review[["suggested", "right", "nearest_right"]].to_frame()


if __name__ == "__main__":
    harness.parser(__doc__).parse_args()
    for title, table in tables():
        print(f"## {title}\n\n{table.to_markdown(floatfmt='.3f')}\n")
