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
        yield f"{title}, after 100", some.groupby(["data", "method"])["100"].mean().unstack()
        truthful = some[some.method == "names"]
        gaps = truthful.filter(like="gap").abs()
        honesty = {
            "mean gap": gaps.mean(),
            "on the worst set": gaps.groupby(truthful.data).mean().max(),
            "in the worst run": gaps.max(),
            "covered": truthful.filter(like="covered").mean(),
        }
        yield (
            f"{title}, confidence",
            pd.DataFrame([own.to_numpy() for own in honesty.values()], list(honesty), SCORES),
        )
        advice = {
            name: some.filter(regex=f"^{name}_").sum(axis=1)
            for name in ("merges", "right_merges", "suspects", "slips")
        }
        yield f"{title}, advice", pd.DataFrame(advice).groupby(some.method).sum()


if __name__ == "__main__":
    harness.parser(__doc__).parse_args()
    for title, table in tables():
        print(f"## {title}\n\n{table.to_markdown(floatfmt='.3f')}\n")
