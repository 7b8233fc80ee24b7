"""Five small everyday PuLP models. The engine is tuned on them."""

import random
from itertools import combinations, product

import pulp


def binaries(problem, name, *axes):
    return {
        key: problem.add_variable("_".join(map(str, (name, *key))), cat="Binary")
        for key in product(*axes)
    }


def exam_timetable():
    """24 exams in 8 slots: no student has two at once, and a slot has four rooms."""
    rng, exams, slots = random.Random(0), range(24), range(8)
    students = [sorted(rng.sample(exams, 3)) for _ in range(25)]
    problem = pulp.LpProblem("exam_timetable")
    at = binaries(problem, "at", exams, slots)
    for exam in exams:
        problem += pulp.lpSum(at[exam, slot] for slot in slots) == 1
    clashes = sorted({pair for taken in students for pair in combinations(taken, 2)})
    for slot in slots:
        problem += pulp.lpSum(at[exam, slot] for exam in exams) <= 4
        for first, second in clashes:
            problem += at[first, slot] + at[second, slot] <= 1
    return problem


def facility_location():
    """Open at most 4 of 8 depots, and serve each of 25 shops from one, within its capacity."""
    rng, depots, shops = random.Random(0), range(8), range(25)
    demand = [rng.randint(5, 35) for _ in shops]
    problem = pulp.LpProblem("facility_location")
    opened = [problem.add_variable(f"open_{depot}", cat="Binary") for depot in depots]
    serves = binaries(problem, "serves", depots, shops)
    problem += pulp.lpSum(rng.randint(10, 90) * x for x in serves.values()) + 400 * sum(opened)
    problem += pulp.lpSum(opened) <= 4
    for shop in shops:
        problem += pulp.lpSum(serves[depot, shop] for depot in depots) == 1
    for depot in depots:
        load = pulp.lpSum(demand[shop] * serves[depot, shop] for shop in shops)
        problem += load <= rng.randint(140, 220) * opened[depot]
    return problem


def lot_sizing():
    """A year's production of one item in whole units, with stock and at most eight set-ups."""
    rng = random.Random(0)
    problem = pulp.LpProblem("lot_sizing")
    stock, setups, cost = 10, [], 0
    for month in range(12):
        make = problem.add_variable(f"make_{month}", lowBound=0, cat="Integer")
        left = problem.add_variable(f"stock_{month}", lowBound=0, upBound=120, cat="Integer")
        setup = problem.add_variable(f"setup_{month}", cat="Binary")
        problem += stock + make - rng.randint(20, 70) == left
        problem += make <= 150 * setup
        problem += make >= 30 * setup
        stock, cost = left, cost + 300 * setup + 2.5 * left
        setups.append(setup)
    problem += pulp.lpSum(setups) <= 8
    problem += cost
    return problem


def fantasy_squad():
    """15 of 120 players within a budget, by position, three a club at most, with a captain."""
    rng, players = random.Random(0), range(120)
    needed = {"keeper": 2, "defender": 5, "midfielder": 5, "forward": 3}
    position = rng.choices(list(needed), list(needed.values()), k=len(players))
    price = [round(rng.triangular(4, 13, 4.5), 1) for _ in players]
    problem = pulp.LpProblem("fantasy_squad", pulp.LpMaximize)
    pick = [problem.add_variable(f"pick_{p}", cat="Binary") for p in players]
    captain = [problem.add_variable(f"captain_{p}", cat="Binary") for p in players]
    problem += pulp.lpSum(rng.gauss(20 * price[p], 20) * (pick[p] + captain[p]) for p in players)
    problem += pulp.lpDot(price, pick) <= 100
    problem += pulp.lpSum(captain) == 1
    for role, number in needed.items():
        problem += pulp.lpSum(pick[p] for p in players if position[p] == role) == number
    for club in range(12):
        problem += pulp.lpSum(pick[club::12]) <= 3
    for p in players:
        problem += captain[p] <= pick[p]
    return problem


def transport():
    """Whole pallets from 4 warehouses to 8 shops: every order filled, no stock exceeded."""
    rng = random.Random(0)
    supply, demand = [90, 60, 75, 50], [rng.randint(15, 40) for _ in range(8)]
    problem = pulp.LpProblem("transport")
    ship = [
        [problem.add_variable(f"ship_{w}_{s}", lowBound=0, cat="Integer") for s in range(8)]
        for w in range(4)
    ]
    problem += pulp.lpSum(rng.randint(2, 9) * x for routes in ship for x in routes)
    for routes, stock in zip(ship, supply, strict=True):
        problem += pulp.lpSum(routes) <= stock
    for shop, order in enumerate(demand):
        problem += pulp.lpSum(routes[shop] for routes in ship) == order
    return problem


TEXTBOOK = {
    "exam-timetable": exam_timetable,
    "facility-location": facility_location,
    "lot-sizing": lot_sizing,
    "fantasy-squad": fantasy_squad,
    "transport": transport,
}
