"""How often the audit finds a planted fault, and how often it raises a false alarm.

Each seed splits a table in two. One half is the real data, and the other is held out. The generator
is a Gaussian mixture fitted to the real half. The scale suite gives CPU seconds and peak memory.
"""

import time
from collections import Counter

import numpy as np
from sklearn.datasets import load_breast_cancer, load_digits, load_iris, load_wine
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import scale

from benchmarks import harness
from truedraw.cluster import audit

TABLES = {
    "digits": load_digits,
    "iris": load_iris,
    "wine": load_wine,
    "breast_cancer": load_breast_cancer,
}
ALARMS = ["dropped", "invented", "shares", "copies", "support"]
FAULTS = [
    "none",
    "dropped class",
    "invented mode",
    "exact copies",
    "noisy copies",
    "small support",
    "noisy small support",
]
SCALE = ["1000x64", "10000x64", "50000x64"]
COPIED, INVENTED, SUPPORT, NOISE = 0.03, 0.05, 2000, 0.5


def generator(X, n, seed):
    """Few components, each fitted to many rows, so that it does not memorise them."""
    mixture = GaussianMixture(10, reg_covar=0.1, random_state=seed).fit(X)
    return np.random.default_rng(seed).permutation(mixture.sample(n)[0])


def planted(fault, real, y, seed):
    rng, n = np.random.default_rng(seed), len(real)
    if fault == "dropped class":
        return generator(real[y != seed % 10], n, seed)
    made = generator(real, SUPPORT, seed)
    made = made[rng.integers(SUPPORT, size=n)] if "support" in fault else made[:n]
    changed = n
    if "copies" in fault:
        changed = round(COPIED * n)
        made[:changed] = real[:changed]
    if "noisy" in fault:
        made[:changed] += rng.normal(0, NOISE, made[:changed].shape)
    if fault == "invented mode":  # digits on their side
        turned = made[: round(INVENTED * n)].reshape(-1, 8, 8)
        turned[:] = turned.transpose(0, 2, 1).copy()
    return made


def rates(name, fault, seeds):
    X, y = TABLES[name](return_X_y=True)
    X = X if name == "digits" else scale(X)
    alarms, figures = Counter(), []
    for seed in range(seeds):
        half, rest = np.array_split(np.random.default_rng(seed).permutation(len(X)), 2)
        generated = X[rest] if fault == "held out" else planted(fault, X[half], y[half], seed)
        report = audit(X[half], generated, seed=seed)
        alarms.update(report.alarms + ("any",) * bool(report.alarms))
        copied = report.copies.generated < round(COPIED * len(half))
        covered = report.support.low <= SUPPORT <= report.support.high
        figures.append((copied.sum(), (~copied).sum(), report.support.value, covered))
    found, others, support, covered = np.transpose(figures)
    row = {"data": name, "case": fault, "seeds": seeds} | {a: alarms[a] for a in ["any", *ALARMS]}
    if "copies" in fault:
        row |= {"copies_found": found.mean(), "others_listed": others.mean()}
    if "support" in fault:
        row |= {"median_support": np.median(support), "covered": int(covered.sum())}
    return row


def timed(n, d):
    real, generated = np.random.default_rng(0).normal(size=(2, n, d))
    audit(real[:50], generated[:50]).to_html()  # imports
    yield
    start = time.process_time()
    audit(real, generated).to_html()
    yield time.process_time() - start


def measure(name, case, seeds):
    if case != "scale":
        return rates(name, case, seeds)
    run = harness.run(timed, *map(int, name.split("x")), limit=900)
    seconds = run.items[0] if run.items else run.status
    return {"data": name, "case": case, "seconds": seconds, "peak_mb": run.peak_mb}


def main():
    parser = harness.parser(__doc__)
    suites = {
        "faults": [("digits", fault, 50) for fault in FAULTS],
        "held-out": [(name, "held out", 200) for name in TABLES],
        "scale": [(size, "scale", 1) for size in SCALE],
    }
    parser.add_argument("--suite", nargs="+", choices=suites, default=list(suites))
    parser.add_argument("--seeds", type=int, help="in place of each suite's own number")
    options = parser.parse_args()
    cases = [
        (name, case, options.seeds or seeds)
        for suite in options.suite
        for name, case, seeds in suites[suite]
    ]
    if options.quick:
        cases = [("digits", "noisy copies", 1), ("iris", "held out", 2)]
    harness.collect("audit", ("data", "case"), measure, cases, quick=options.quick)


if __name__ == "__main__":
    main()
