"""Six PuLP models of kinds that are in no other benchmark, written before the chains were."""

import random
from itertools import combinations, product

import pulp
from pulp import lpSum

from benchmarks.sampling.field import binaries


def call_centre():
    """Agents on each 8-hour shift of a week: every hour is covered, with few to spare."""
    rng, hours = random.Random(0), range(7 * 24)
    problem = pulp.LpProblem("call_centre")
    starts = [problem.add_variable(f"start_{hour}", 0, 30, cat="Integer") for hour in hours]
    for hour in hours:
        calls = 45 - 3 * abs(hour % 24 - 13) + rng.randint(0, 4)
        on_duty = lpSum(starts[hour - ago] for ago in range(9) if ago != 4)
        problem += on_duty >= calls
        problem += on_duty <= calls + 10
    problem += lpSum(starts) <= 700
    return problem


def car_sequencing():
    """Order 60 cars of 10 kinds so that no station meets its option too often in a row."""
    rng, slots, kinds = random.Random(0), range(60), range(10)
    problem = pulp.LpProblem("car_sequencing")
    built = binaries(problem, "built", product(slots, kinds))
    for slot in slots:
        problem += lpSum(built[slot, kind] for kind in kinds) == 1
    for kind in kinds:
        problem += lpSum(built[slot, kind] for slot in slots) == 6
    for most, window, fitted in [(1, 2, 4), (2, 3, 5), (1, 3, 2), (2, 5, 3), (1, 5, 1)]:
        having = rng.sample(kinds, fitted)
        for first in range(len(slots) - window + 1):
            stretch = range(first, first + window)
            problem += lpSum(built[slot, kind] for slot in stretch for kind in having) <= most
    return problem


def feed_mixes():
    """Kilograms of 15 ingredients in 6 feeds, each with its nutrients, from limited stocks."""
    rng, ingredients, feeds = random.Random(0), range(15), range(6)
    contents = [[rng.randint(1, 40) for _ in ingredients] for _ in range(4)]
    problem = pulp.LpProblem("feed_mixes")
    used = {
        (feed, i): problem.add_variable(f"kg_{feed}_{i}", 0, 4000, cat="Integer")
        for feed, i in product(feeds, ingredients)
    }
    for feed in feeds:
        problem += lpSum(used[feed, i] for i in ingredients) == 10_000
        for content in contents:
            wanted = round(10_000 * rng.uniform(0.9, 1.1) * sum(content) / len(content))
            amount = lpSum(content[i] * used[feed, i] for i in ingredients)
            problem += amount >= round(0.98 * wanted)
            problem += amount <= round(1.02 * wanted)
    for i in ingredients:
        problem += lpSum(used[feed, i] for feed in feeds) <= rng.randint(4000, 7000)
    return problem


def crop_rotation():
    """25 fields over 6 years: each crop keeps its acreage, rests, and avoids its neighbours."""
    rng, fields, years, crops = random.Random(0), range(25), range(6), range(5)
    acres = [rng.randint(8, 40) for _ in fields]
    problem = pulp.LpProblem("crop_rotation")
    sown = binaries(problem, "sown", product(fields, years, crops))
    for field, year in product(fields, years):
        problem += lpSum(sown[field, year, crop] for crop in crops) == 1
    for crop, share, rest in zip(crops, (0.3, 0.25, 0.2, 0.15, 0.1), (1, 1, 2, 2, 3), strict=True):
        for year in years:
            area = lpSum(acres[field] * sown[field, year, crop] for field in fields)
            problem += area >= round(0.9 * share * sum(acres))
            problem += area <= round(1.1 * share * sum(acres))
        for field, first in product(fields, years[:-rest]):
            problem += lpSum(sown[field, first + k, crop] for k in range(rest + 1)) <= 1
    for year, field in product(years, fields):
        for other in (field + 1, field + 5):
            if other in fields:
                problem += sown[field, year, 4] + sown[other, year, 4] <= 1
    return problem


def rankings():
    """Rankings of 25 candidates that keep 30 known comparisons."""
    rng, candidates = random.Random(0), range(25)
    problem = pulp.LpProblem("rankings")
    pairs = list(combinations(candidates, 2))
    beats = {(a, b): problem.add_variable(f"beats_{a}_{b}", cat="Binary") for a, b in pairs}
    for a, b, c in combinations(candidates, 3):
        problem += beats[a, b] + beats[b, c] - beats[a, c] <= 1
        problem += beats[a, b] + beats[b, c] - beats[a, c] >= 0
    for pair in rng.sample(pairs, 30):
        problem += beats[pair] == 1
    return problem


def breakout_groups():
    """24 people in 6 groups of 4, for 3 rounds, and no two meet twice."""
    people, groups, rounds = range(24), range(6), range(3)
    problem = pulp.LpProblem("breakout_groups")
    sits = binaries(problem, "sits", product(people, rounds, groups))
    for turn in rounds:
        for person in people:
            problem += lpSum(sits[person, turn, group] for group in groups) == 1
        for group in groups:
            problem += lpSum(sits[person, turn, group] for person in people) == 4
    for a, b in combinations(people, 2):
        meet = binaries(problem, f"meet_{a}_{b}", product(rounds, groups))
        for (turn, group), both in meet.items():
            problem += both <= sits[a, turn, group]
            problem += both <= sits[b, turn, group]
            problem += both >= sits[a, turn, group] + sits[b, turn, group] - 1
        problem += lpSum(meet.values()) <= 1
    return problem


MODELS = {
    build.__name__: build
    for build in (call_centre, car_sequencing, feed_mixes, crop_rotation, rankings, breakout_groups)
}
