"""Print the README's table of figures from the saved results. A test holds the README to it."""

import pandas as pd
from scipy.stats import gmean

from benchmarks.clustering.person_data import HELD_OUT
from benchmarks.harness import RESULTS
from benchmarks.sampling import held_out, report
from benchmarks.sampling.field import FIELD

MINUTE = 60


def read(name):
    return pd.read_csv(RESULTS / f"{name}.csv")


def finished(runs):
    return f"{((runs.status == 'ok') & (runs.seconds <= MINUTE)).sum()} of {len(runs)}"


def speedups(tuned, untuned):
    means = (f"{gmean(ratios.dropna()):.2g}×" for ratios in (tuned, untuned))
    return *means, f"{min(tuned.min(), untuned.min()):.2g}×"


def small_models():
    runs = read("sampling").query("variant == 'base'")
    groups = (report.finished(runs[runs.group == group]) for group in ("core", "fresh"))
    return speedups(*(report.best_exact(seconds) / seconds.truedraw for seconds in groups))


def circuits():
    runs = read("circuits")
    ratios = report.quicker_counter(runs) / runs.truedraw_seconds
    return speedups(ratios[runs.tuned_on], ratios[~runs.tuned_on])


def exact_at_real_size():
    runs = read("sampling").query("sampler == 'truedraw'")
    return *(finished(runs[runs.group == group]) for group in ("field", "held-out")), "no sample"


def chains_at_real_size():
    runs = read("chain_reach").set_index("model")
    return *(finished(runs.reindex(models)) for models in (FIELD, held_out.HELD_OUT)), "no sample"


def outside_examples():
    runs = read("outside").query("is_solved_in_time")
    tuned, untuned = (runs[runs.set == name] for name in ("tuning", "held out"))
    cells = (f"{(some['sample'] == 'ok').sum()} of {len(some)}" for some in (tuned, untuned))
    return *cells, "no sample"


def clustering():
    scores = read("person").groupby(["data", "method"])["50"].mean().unstack()
    worst = scores.loc[scores.person.idxmin()]
    cells = scores.drop(HELD_OUT).mean(), scores.loc[HELD_OUT].mean(), worst
    return tuple(f"{cell.person:.2f} ({cell.margin:.2f})" for cell in cells)


ROWS = {
    "Small models: speed-up over the best exact sampler": small_models,
    "Public circuits: speed-up of `count` over the quicker of Ganak and d4": circuits,
    "Models of real size that give 100 exact samples within a minute": exact_at_real_size,
    "The same with `exact=False`": chains_at_real_size,
    "Examples of CPMpy that give 20 such samples within 5 s": outside_examples,
    "Clustering: adjusted Rand index after 50 answers (margin sampling)": clustering,
}


def table():
    lines = ["| | tuned on | first try on new inputs | worst case |", "|---|---|---|---|"]
    lines += [f"| {title} | {' | '.join(cells())} |" for title, cells in ROWS.items()]
    return "\n".join(lines)


if __name__ == "__main__":
    print(table())
