"""Redraw results/sampling.md and the README's plot from the saved sampling results."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import gmean

from benchmarks import harness
from benchmarks.sampling import families
from benchmarks.sampling.speed import GROUPS, PEERS

PLOT = Path(__file__).parents[2] / "docs" / "images" / "sampling.png"
EXACT_PEERS = ["bdd", "cpsat", "unigen"]  # UniGen is only near-uniform, and is given the benefit
COUNTED = {"cnf_files": "Public CNF files", "circuits": "Public circuits"}
PLAIN_TABLES = {
    "ablation": "Seconds to 100 samples, and with each mechanism that was used turned off",
    "backends": "The Gumbel search on each backend",
    "counts": "Counts and ln Z",
    "intervals": "Coverage of the 95% interval for ln Z",
    "workers": "Two workers against one",
    "startup": "Start-up",
    "prices": "Nanoseconds for each unit of counted work",
}
ENVIRONMENT = ["date", "hardware", "versions", "library"]


def figure(value):
    if pd.isna(value):
        return ""
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return str(value).replace("|", "\\|")


def section(title, frame, *notes):
    frame = frame.drop(columns=ENVIRONMENT, errors="ignore").map(figure)
    table = frame.rename(columns=lambda name: name.replace("_", " "))
    text = table.to_markdown(index=False, disable_numparse=True)
    return "\n\n".join([f"## {title}", text, *filter(None, notes)])


def outcome(row):
    if row.status == "ok":
        return figure(row.seconds)
    if row.status == "time limit":
        return f"> {row.limit:g}" + (f" ({row.drawn} drawn)" if row.drawn else "")
    return "n/a" if row.status.startswith("unsupported") else row.status.split(":")[0]


def by_sampler(rows, cells):
    table = rows.assign(cell=cells).pivot(index="family", columns="sampler", values="cell")
    order = [name for group in GROUPS.values() for name in group if name in table.index]
    return table.loc[order, [name for name in ["truedraw", *PEERS] if name in table]]


def finished(rows):
    """Seconds by family and sampler, with every sampler, and NaN where it did not finish."""
    seconds = by_sampler(rows, rows.seconds.where(rows.status == "ok"))
    return seconds.reindex(columns=["truedraw", *PEERS])


def best_exact(seconds):
    return seconds[EXACT_PEERS].min(axis=1)


def quicker_counter(rows):
    return rows.reindex(columns=["ganak_seconds", "d4_seconds"]).min(axis=1)


def speedup(label, ours, theirs):
    """A sentence on the ratio of times, which also names the families that only they finished."""
    ratio = (theirs / ours).dropna()
    if ratio.empty:
        return ""
    missed = ", ".join(ours.index[ours.isna() & theirs.notna()])
    return (
        f"Speed-up over {label}: **{figure(gmean(ratio))}×** in geometric mean over the "
        f"{len(ratio)} families that both finish; "
        f"least {figure(ratio.min())}× ({ratio.idxmin()})."
    ) + (f" Only the latter finishes {missed}." if missed else "")


def sampling_sections(results):
    for (group, variant, n), rows in results.groupby(["group", "variant", "wanted"], sort=False):
        title = f"{group.capitalize()} families, {variant}"
        if group == "small":
            columns = ["family", "sampler", "drawn", "total_variation", "noise_floor", "p_value"]
            yield section(f"{title}: bias", rows.sort_values("family").reindex(columns=columns))
            continue
        seconds = finished(rows)
        ours, best = seconds.truedraw, best_exact(seconds)
        yield section(
            f"{title}: seconds to {n:,} samples",
            by_sampler(rows, rows.apply(outcome, axis=1)).reset_index(),
            f"truedraw finishes {ours.count()} of {len(ours)}. "
            f"Infeasible samples, from all samplers: {rows.infeasible.sum():.0f}.",
            speedup("the BDD sampler", ours, seconds.bdd),
            speedup("the best exact peer", ours, best),
            speedup("CMSGen", ours, seconds.cmsgen),
        )
        memory = rows.peak_mb.map("{:.0f}".format) + (rows.peak_mb - rows.base_mb).map(
            " (+{:.0f})".format
        )
        for label, cells in {
            "seconds to the first sample": rows.first_seconds,
            "peak MB (and its rise after the imports)": memory,
        }.items():
            yield section(f"{title}: {label}", by_sampler(rows, cells).reset_index())


def gumbel_section(variant, rows):
    rates = rows.pivot(index="family", columns="method", values="samples_per_second")
    seconds = 1 / rates.reindex(columns=["gumbel", "gumbel-plain"])
    note = speedup("the plain form", seconds["gumbel"], seconds["gumbel-plain"])
    return section(
        f"The Gumbel search against its plain form, {variant}", rows.drop(columns="variant"), note
    )


def cnf_section(title, rows):
    rows = rows.set_index(rows.columns[0])
    note = speedup("the quicker of Ganak and d4", rows.truedraw_seconds, quicker_counter(rows))
    return section(title, rows.reset_index(), note)


def plot(rows, path):
    from matplotlib.figure import Figure

    seconds = finished(rows)
    series = {
        "truedraw (exact)": (seconds.truedraw, "o", "#0072B2"),
        "best of BDD, CP-SAT and UniGen": (best_exact(seconds), "s", "#D55E00"),
        "CMSGen (biased)": (seconds.cmsgen, "^", "#888888"),
    }
    canvas = Figure(figsize=(7.5, 4.2), layout="constrained")
    axes = canvas.subplots()
    last = np.ceil(np.log10(max(10, seconds.max(axis=None))))
    ticks = 10 ** np.arange(np.floor(np.log10(seconds.min(axis=None))), last + 1)
    unfinished = 4 * ticks[-1]
    for label, (times, marker, colour) in series.items():
        axes.scatter(times.fillna(unfinished), times.index, 45, colour, marker=marker, label=label)
    axes.axvspan(unfinished / 2, unfinished * 2, color="0.93", zorder=0)
    axes.set(xscale="log", xlim=(ticks[0], unfinished * 2), axisbelow=True)
    axes.set_xlabel("seconds to 1,000 samples")
    limit = rows.limit[rows.sampler != "truedraw"].max()
    axes.set_xticks([*ticks, unfinished], [*map("{:g}".format, ticks), f"not in\n{limit:g} s"])
    axes.minorticks_off()
    axes.invert_yaxis()
    axes.grid(color="0.9")
    axes.spines[:].set_visible(False)
    canvas.legend(loc="outside upper center", ncols=3, frameon=False)
    path.parent.mkdir(parents=True, exist_ok=True)
    canvas.savefig(path, dpi=130)


def redraw(directory, plot_path):
    frames = {
        name: pd.read_csv(path, dtype={"known": str, "value": str})
        for name in ["sampling", "gumbel", *COUNTED, *PLAIN_TABLES]
        if (path := directory / f"{name}.csv").exists()
    }
    if not frames:
        raise SystemExit(f"no results in {directory}: run benchmarks.sampling.speed first")
    runs = pd.concat(frames.values())
    versions = sorted({name for line in runs.versions for name in line.split(", ")}, key=str.lower)
    parts = ["# Sampling benchmarks", "Written by `python -m benchmarks.sampling.report`."]
    parts.append(f"{'; '.join(runs.hardware.unique())}. {', '.join(versions)}.")
    if "sampling" in frames:
        results = frames["sampling"]
        parts += sampling_sections(results)
        core = results[results.family.isin(families.CORE)]
        core = core.query("variant == 'base' and wanted == 1000")
        if {"truedraw", "bdd", "cmsgen"} <= set(core.sampler):
            plot(core, plot_path)
    if "gumbel" in frames:
        parts += [gumbel_section(*group) for group in frames["gumbel"].groupby("variant")]
    parts += [cnf_section(title, frames[name]) for name, title in COUNTED.items() if name in frames]
    parts += [
        section(title, frames[name]) for name, title in PLAIN_TABLES.items() if name in frames
    ]
    (directory / "sampling.md").write_text("\n\n".join(parts) + "\n", encoding="utf-8")


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    redraw(harness.RESULTS, PLOT)
