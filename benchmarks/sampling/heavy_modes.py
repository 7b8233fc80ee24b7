"""Weighted models in which a few hard-to-reach points hold much of the weight.

Chains must give such a mode its share, or raise LimitError. Each truth is a closed form. Decoys are
rewards of the same shape that are too rare to move it by 0.01.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from itertools import combinations

import numpy as np
import pulp
from pulp import lpSum
from scipy.special import comb, logsumexp

import truedraw as td

SAMPLES = 400
SIGMAS = 4
DECOYS_EFFECT = 0.01


@dataclass
class Case:
    """`in_mode` takes one sample. `light` and `heavy` are ln of the weight outside and inside."""

    problem: pulp.LpProblem
    in_mode: Callable
    light: float
    heavy: float
    keywords: dict = field(default_factory=dict)

    @property
    def log_partition(self):
        return float(np.logaddexp(self.light, self.heavy))

    @property
    def share(self):
        return math.exp(self.heavy - self.log_partition)


def bits(problem, name, n):
    return np.array([problem.add_variable(f"{name}{i:04}", cat="Binary") for i in range(n)])


def all_of(problem, name, terms, form="rows"):
    """A variable that is 1 only if all terms are, and unless "optional", whenever they are."""
    flag = problem.add_variable(name, 0, 1, "Continuous" if form == "continuous" else "Integer")
    if form == "sum":
        problem += len(terms) * flag <= lpSum(terms)
    else:
        for term in terms:
            problem += flag <= term
    if form != "optional":
        problem += flag >= lpSum(terms) - len(terms) + 1
    return flag


def agreeing(variables, rng):
    """For each variable, whether it agrees with a random pattern."""
    return [x if rng.random() < 0.5 else 1 - x for x in variables]


def holds(terms):
    def value(term, sample):
        term = 1 * term
        return term.constant + sum(a * sample[x] for x, a in term.items())

    return lambda sample: all(value(term, sample) == 1 for term in terms)


def rewarded(problem, patterns, log_all, log_matching, odds, form, rng):
    """Each pattern pays 1, but a random one pays enough to have these odds against the rest."""
    flags = [all_of(problem, f"flag{k:04}", terms, form) for k, terms in enumerate(patterns)]
    chosen = rng.integers(len(patterns))
    reward = math.log(odds) + log_all - log_matching
    problem += lpSum(flags) + (reward - 1) * flags[chosen]
    keywords = {"over": "x*"} if form == "continuous" else {}
    return Case(problem, holds(patterns[chosen]), log_all, log_matching + reward, keywords)


def bundles(items, chosen, size, count, odds, form="rows"):
    rng = np.random.default_rng(items)
    problem = pulp.LpProblem("bundles", pulp.LpMaximize)
    x = bits(problem, "x", items)
    problem += lpSum(x) == chosen
    patterns = [list(rng.choice(x, size, replace=False)) for _ in range(count)]
    log_all, log_matching = np.log([comb(items, chosen), comb(items - size, chosen - size)])
    return rewarded(problem, patterns, log_all, log_matching, odds, form, rng)


def passwords(length, size, count, odds, form="rows"):
    rng = np.random.default_rng(length)
    problem = pulp.LpProblem("passwords", pulp.LpMaximize)
    x = bits(problem, "x", length)
    problem += lpSum(x) >= 1
    patterns = [agreeing(rng.choice(x, size, replace=False), rng) for _ in range(count)]
    log_all = length * math.log(2)
    return rewarded(problem, patterns, log_all, log_all - size * math.log(2), odds, form, rng)


def seatings(n, size, count, odds):
    rng = np.random.default_rng(n)
    problem = pulp.LpProblem("seatings", pulp.LpMaximize)
    x = bits(problem, "x", n * n).reshape(n, n)
    for line in [*x, *x.T]:
        problem += lpSum(line) == 1
    patterns = [list(x[rng.permutation(n)[:size], rng.permutation(n)[:size]]) for _ in range(count)]
    log_all, log_matching = math.lgamma(n + 1), math.lgamma(n - size + 1)
    return rewarded(problem, patterns, log_all, log_matching, odds, "rows", rng)


def behind_a_spike(spikes):
    """The heaviest points are single ones, and the mode is a lower plateau."""
    rng = np.random.default_rng(spikes)
    problem = pulp.LpProblem("spike", pulp.LpMaximize)
    x = bits(problem, "x", 60)
    plateau = agreeing(x[:24], rng)
    tall = [all_of(problem, f"spike{k}", agreeing(x, rng)) for k in range(spikes)]
    problem += 19 * all_of(problem, "plateau", plateau) + 25 * lpSum(tall)
    return Case(problem, holds(plateau), 60 * math.log(2), 36 * math.log(2) + 19)


def magnet(size, pull, coupling):
    """Spins with all their products, a random half of them negated. No spin is ever constant."""
    problem = pulp.LpProblem("magnet", pulp.LpMaximize)
    x = bits(problem, "x", size)
    spins = agreeing(x, np.random.default_rng(size))
    pairs = [all_of(problem, f"y{k:04}", pair) for k, pair in enumerate(combinations(spins, 2))]
    problem += pull * lpSum(spins) + coupling / (size - 1) * lpSum(pairs)
    ones = np.arange(size + 1)
    mass = np.log(comb(size, ones)) + pull * ones + coupling / (size - 1) * comb(ones, 2)
    up = [holds([spin]) for spin in spins]
    light, heavy = logsumexp(mass[ones <= size / 2]), logsumexp(mass[ones > size / 2])
    return Case(problem, lambda sample: sum(f(sample) for f in up) > size / 2, light, heavy)


def exact_change(length):
    """Coins of distinct subset sums, and a reward for one total."""
    rng = np.random.default_rng(length)
    problem = pulp.LpProblem("change", pulp.LpMaximize)
    x = bits(problem, "x", length)
    coins = [1]
    while len(coins) < length:
        coins.append(sum(coins) + int(rng.integers(1, 4)))
    total = sum(coin for coin in coins if rng.random() < 0.5)
    paid = problem.add_variable("paid", cat="Binary")
    problem += pulp.lpDot(coins, x.tolist()) - total <= sum(coins) * (1 - paid)
    problem += total - pulp.lpDot(coins, x.tolist()) <= sum(coins) * (1 - paid)
    reward = length * math.log(2) + 2
    problem += reward * paid
    return Case(problem, holds([paid]), length * math.log(2), reward)


def near_a_pattern(length, misses):
    problem = pulp.LpProblem("near", pulp.LpMaximize)
    hits = agreeing(bits(problem, "x", length), np.random.default_rng(length))
    near = problem.add_variable("near", cat="Binary")
    problem += lpSum(hits) >= (length - misses) * near
    inside = math.log(comb(length, np.arange(misses + 1)).sum())
    reward = length * math.log(2) - inside + 3
    problem += reward * near
    return Case(problem, holds([near]), length * math.log(2), inside + reward)


def window(dials, steps, width):
    rng = np.random.default_rng(dials)
    problem = pulp.LpProblem("window", pulp.LpMaximize)
    tuned = problem.add_variable("tuned", cat="Binary")
    for k, low in enumerate(rng.integers(steps - width, size=dials).tolist()):
        dial = problem.add_variable(f"x{k}", 0, steps - 1, "Integer")
        problem += dial >= low * tuned
        problem += dial <= low + width - 1 + steps * (1 - tuned)
    reward = dials * math.log(steps / width) + 1
    problem += reward * tuned
    return Case(problem, holds([tuned]), dials * math.log(steps), dials * math.log(width) + reward)


def prerequisites(courses):
    """Each course costs 1 and needs the one before, and the last pays them all back."""
    problem = pulp.LpProblem("courses", pulp.LpMaximize)
    x = bits(problem, "x", courses)
    for earlier, later in combinations(x, 2):
        problem += later <= earlier
    problem += (courses + 3) * x[-1] - lpSum(x)
    return Case(problem, holds([x[-1]]), logsumexp(-np.arange(courses)), 3)


def fixed_charges(plants, lines):
    """Every plant is dear, so the heaviest point has none. One frees enough lines to pay."""
    problem = pulp.LpProblem("plants", pulp.LpMaximize)
    is_open = bits(problem, "open", plants)
    problem += lpSum(is_open) <= 1
    for k, plant in enumerate(is_open):
        for line in bits(problem, f"x{k}_", lines if k == plants // 2 else 2):
            problem += line <= plant
    charge = lines * math.log(2) - 3
    problem += -charge * lpSum(is_open)
    return Case(problem, holds([is_open[plants // 2]]), 0, 3)


CASES = {
    "bundles-60": partial(bundles, 60, 9, 7, 400, 50),
    "bundles-45": partial(bundles, 45, 7, 6, 150, 1),
    "bundles-sum": partial(bundles, 70, 8, 6, 250, 9, "sum"),
    "bundles-optional": partial(bundles, 55, 8, 6, 300, 20, "optional"),
    "bundles-continuous": partial(bundles, 48, 8, 7, 20, 20, "continuous"),
    "passwords-40": partial(passwords, 40, 22, 200, 30),
    "passwords-sum": partial(passwords, 64, 26, 100, 3, "sum"),
    "passwords-one": partial(passwords, 100, 30, 1, 0.5),
    "seatings-12": partial(seatings, 12, 8, 120, 10),
    "seatings-20": partial(seatings, 20, 6, 300, 100),
    "spike-1": partial(behind_a_spike, 1),
    "spike-40": partial(behind_a_spike, 40),
    "magnet-30": partial(magnet, 30, -5.0, 10.3),
    "magnet-44": partial(magnet, 44, -3.5, 7.1),
    "change-22": partial(exact_change, 22),
    "near-50": partial(near_a_pattern, 50, 4),
    "window-5": partial(window, 5, 1000, 8),
    "prerequisites-30": partial(prerequisites, 30),
    "plants-1": partial(fixed_charges, 1, 40),
    "plants-150": partial(fixed_charges, 150, 45),
}


def share_verdict(case, **keywords):
    try:
        samples = td.sample(
            case.problem, SAMPLES, beta=1, method="chain", **case.keywords, **keywords
        )
    except td.LimitError:
        return "refused"
    spread = math.sqrt(case.share * (1 - case.share) / samples.stats.ess)
    miss = abs(np.mean([case.in_mode(sample) for sample in samples]) - case.share)
    return "right" if miss <= SIGMAS * spread + DECOYS_EFFECT else "WRONG"


def log_partition_verdict(case, **keywords):
    try:
        estimate = td.log_partition(
            case.problem, beta=1, method="chain", n=100, **case.keywords, **keywords
        )
    except td.LimitError:
        return "refused"
    miss = abs(estimate.value - case.log_partition)
    return "right" if miss <= SIGMAS * estimate.stderr + DECOYS_EFFECT else "WRONG"


def measure(name, limit):
    case = CASES[name]()
    return {
        "model": name,
        "share": case.share,
        "samples": share_verdict(case, seed=0, time_limit=limit),
        "log_partition": log_partition_verdict(case, seed=0, time_limit=limit),
    }


def main():
    from benchmarks import harness  # which needs more than the tests have

    parser = harness.parser(__doc__, limit=15)
    parser.add_argument("--model", nargs="+", choices=CASES, metavar="NAME")
    options = parser.parse_args()
    names = options.model or list(CASES)[: 1 if options.quick else None]
    cases = [(name, options.limit) for name in names]
    harness.collect("chain_heavy_modes", ("model",), measure, cases, quick=options.quick)


if __name__ == "__main__":
    main()
