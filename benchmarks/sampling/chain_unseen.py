"""Six PuLP models of kinds that are in no other benchmark, written before the chains were."""

import random
from itertools import combinations, product

import pulp
from pulp import lpSum

from benchmarks.sampling.unseen import binaries


def lot_sizing():
    """5 products over 12 weeks on one machine, with set-up times and limited storage."""
    rng, goods, weeks = random.Random(0), range(5), range(12)
    problem = pulp.LpProblem("lot_sizing")
    runs, made = binaries(problem, "runs", goods, weeks), {}
    for good in goods:
        stock = 60
        for week in weeks:
            amount = problem.add_variable(f"make_{good}_{week}", 0, 150, cat="Integer")
            left = problem.add_variable(f"stock_{good}_{week}", 0, 200, cat="Integer")
            problem += stock + amount - rng.randint(10, 60) == left
            problem += amount <= 150 * runs[good, week]
            problem += amount >= 20 * runs[good, week]
            made[good, week], stock = amount, left
    for week in weeks:
        problem += lpSum(made[good, week] + 15 * runs[good, week] for good in goods) <= 280
    return problem


def car_sequencing():
    """Order 60 cars of 10 kinds so that no station meets its option too often in a row."""
    rng, slots, kinds = random.Random(0), range(60), range(10)
    problem = pulp.LpProblem("car_sequencing")
    built = binaries(problem, "built", slots, kinds)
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


def freight():
    """Pallets from 6 plants through 5 hubs to 20 shops, in thousands, within the hubs' room."""
    rng, plants, hubs, shops = random.Random(0), range(6), range(5), range(20)
    demand = [rng.randint(500, 4000) for _ in shops]
    problem = pulp.LpProblem("freight")
    inbound = {
        (plant, hub): problem.add_variable(f"in_{plant}_{hub}", 0, 5000, cat="Integer")
        for plant, hub in product(plants, hubs)
    }
    outbound = {
        (hub, shop): problem.add_variable(f"out_{hub}_{shop}", 0, 2500, cat="Integer")
        for hub, shop in product(hubs, shops)
    }
    for plant in plants:
        problem += lpSum(inbound[plant, hub] for hub in hubs) <= sum(demand) // 5
    for hub in hubs:
        arriving = lpSum(inbound[plant, hub] for plant in plants)
        problem += arriving == lpSum(outbound[hub, shop] for shop in shops)
        problem += arriving <= sum(demand) // 4
    for shop in shops:
        problem += lpSum(outbound[hub, shop] for hub in hubs) == demand[shop]
    return problem


def crop_rotation():
    """25 fields over 6 years: each crop keeps its acreage, rests, and avoids its neighbours."""
    rng, fields, years, crops = random.Random(0), range(25), range(6), range(5)
    acres = [rng.randint(8, 40) for _ in fields]
    problem = pulp.LpProblem("crop_rotation")
    sown = binaries(problem, "sown", fields, years, crops)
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
    sits = binaries(problem, "sits", people, rounds, groups)
    for turn in rounds:
        for person in people:
            problem += lpSum(sits[person, turn, group] for group in groups) == 1
        for group in groups:
            problem += lpSum(sits[person, turn, group] for person in people) == 4
    for a, b in combinations(people, 2):
        meet = binaries(problem, f"meet_{a}_{b}", rounds, groups)
        for (turn, group), both in meet.items():
            problem += both <= sits[a, turn, group]
            problem += both <= sits[b, turn, group]
            problem += both >= sits[a, turn, group] + sits[b, turn, group] - 1
        problem += lpSum(meet.values()) <= 1
    return problem


MODELS = {
    build.__name__: build
    for build in (lot_sizing, car_sequencing, freight, crop_rotation, rankings, breakout_groups)
}
