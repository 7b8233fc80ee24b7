"""Sixteen models as a PuLP user would write them. Nothing is tuned on these."""

from itertools import combinations, pairwise, permutations, product

import numpy as np
import pulp
from pulp import lpDot, lpSum

from benchmarks.sampling.everyday import integers
from benchmarks.sampling.field import binaries, label


def school_timetable():
    """A week of 30 lessons for each of 6 classes, in 9 subjects, sharing teachers and one gym."""
    problem, rng = pulp.LpProblem("school_timetable"), np.random.default_rng(101)
    lessons = {"maths": 5, "english": 5, "science": 4, "french": 4, "history": 3, "geography": 3}
    lessons |= {"art": 2, "music": 2, "sport": 2}
    classes, days, periods = range(6), range(5), range(6)
    x = binaries(problem, "teach", product(classes, lessons, days, periods))
    for c, d, p in product(classes, days, periods):
        problem += lpSum(x[c, s, d, p] for s in lessons) == 1
    for c, s in product(classes, lessons):
        problem += lpSum(x[c, s, d, p] for d in days for p in periods) == lessons[s]
        for d in days:
            problem += lpSum(x[c, s, d, p] for p in periods) <= (2 if lessons[s] >= 4 else 1)
    for s in lessons:
        teachers = [classes[:3], classes[3:]] if lessons[s] >= 3 else [classes]
        for taught in teachers:
            for d, p in product(days, periods):
                problem += lpSum(x[c, s, d, p] for c in taught) <= 1
            afternoon_off = int(rng.integers(5))
            problem += lpSum(x[c, s, afternoon_off, p] for c in taught for p in (4, 5)) == 0
    return problem


def cup_draw():
    """36 clubs in 4 pots each get a home and an away match against every pot.
    No club meets a compatriot, or more than two clubs from any one country."""
    problem, rng = pulp.LpProblem("cup_draw"), np.random.default_rng(102)
    clubs, pots = range(36), [range(first, first + 9) for first in range(0, 36, 9)]
    country = rng.permutation(np.repeat(range(16), [5, 4, 4, 4, 4, 2, 2, 2, 2] + [1] * 7))
    hosts = binaries(problem, "hosts", permutations(clubs, 2))
    for a, pot in product(clubs, pots):
        problem += lpSum(hosts[a, b] for b in pot if b != a) == 1
        problem += lpSum(hosts[b, a] for b in pot if b != a) == 1
    for a, b in combinations(clubs, 2):
        problem += hosts[a, b] + hosts[b, a] <= (0 if country[a] == country[b] else 1)
    for a, k in product(clubs, range(16)):
        if country[a] != k:
            problem += lpSum(hosts[a, b] + hosts[b, a] for b in clubs if country[b] == k) <= 2
    return problem


def dungeon():
    """12 rooms on a 60 by 40 map with walls between them, the boss far from the entrance."""
    problem, rng = pulp.LpProblem("dungeon"), np.random.default_rng(103)
    rooms, big = range(12), 100
    x, y = integers(problem, "x", rooms, 0, 60), integers(problem, "y", rooms, 0, 40)
    width, height = (
        integers(problem, "width", rooms, 4, 14),
        integers(problem, "tall", rooms, 4, 10),
    )
    for r in rooms:
        problem += x[r] + width[r] <= 60
        problem += y[r] + height[r] <= 40
        problem += width[r] <= 2 * height[r]
        problem += height[r] <= 2 * width[r]
        problem += width[r] + height[r] >= int(rng.integers(8, 17))
    for a, b in combinations(rooms, 2):
        side = binaries(problem, label("side", (a, b)), ["left", "right", "above", "below"])
        problem += x[a] + width[a] + 1 <= x[b] + big * (1 - side["left"])
        problem += x[b] + width[b] + 1 <= x[a] + big * (1 - side["right"])
        problem += y[a] + height[a] + 1 <= y[b] + big * (1 - side["above"])
        problem += y[b] + height[b] + 1 <= y[a] + big * (1 - side["below"])
        problem += lpSum(side.values()) >= 1
    entrance, boss = rooms[0], rooms[-1]
    problem += x[entrance] <= 3
    problem += x[boss] >= x[entrance] + 35
    problem += width[boss] + height[boss] >= 20
    return problem


def card_deck():
    """A deck to playtest: 36 spells from a set of 250, in two of five colours, on a budget.
    Each card comes in two to four copies or not at all, and the mana costs follow a curve."""
    problem, rng = pulp.LpProblem("card_deck"), np.random.default_rng(104)
    cards, colours = range(250), range(5)
    colour, creature = rng.integers(0, 5, 250), rng.random(250) < 0.55
    mana = rng.choice(range(1, 7), 250, p=[0.13, 0.25, 0.25, 0.18, 0.12, 0.07])
    cents = rng.lognormal(4.5, 1.2, 250).astype(int) + 5
    copies = integers(problem, "copies", cards, 0, 4)
    used, plays = binaries(problem, "used", cards), binaries(problem, "plays", colours)
    for c in cards:
        problem += copies[c] <= 4 * used[c]
        problem += copies[c] >= 2 * used[c]
        problem += used[c] <= plays[int(colour[c])]
    problem += lpSum(copies.values()) == 36
    problem += lpSum(plays.values()) == 2
    for k in colours:
        problem += lpSum(copies[c] for c in cards if colour[c] == k) >= 12 * plays[k]
    curve = {1: (4, 8), 2: (8, 12), 3: (6, 10), 4: (4, 7), 5: (2, 4), 6: (0, 2)}
    for cost, (fewest, most) in curve.items():
        at_cost = lpSum(copies[c] for c in cards if mana[c] == cost)
        problem += at_cost >= fewest
        problem += at_cost <= most
    problem += lpSum(copies[c] for c in cards if creature[c]) >= 18
    problem += lpDot(cents.tolist(), copies.values()) <= 5000
    return problem


def pairwise_tests():
    """14 CI jobs over 6 settings that between them try every allowed pair of values."""
    problem, rng = pulp.LpProblem("pairwise_tests"), np.random.default_rng(105)
    jobs, sizes = range(14), [3, 3, 3, 2, 2, 2]
    values = [(s, v) for s, size in enumerate(sizes) for v in range(size)]
    x = binaries(problem, "set", [(j, s, v) for j in jobs for s, v in values])
    for j, (s, size) in product(jobs, enumerate(sizes)):
        problem += lpSum(x[j, s, v] for v in range(size)) == 1
    pairs = [(s, v, t, w) for (s, v), (t, w) in combinations(values, 2) if s != t]
    unsupported = [pairs[i] for i in rng.choice(len(pairs), 3, replace=False)]
    for s, v, t, w in pairs:
        if (s, v, t, w) in unsupported:
            for j in jobs:
                problem += x[j, s, v] + x[j, t, w] <= 1
            continue
        both = binaries(problem, label("both", (s, v, t, w)), jobs)
        for j in jobs:
            problem += both[j] <= x[j, s, v]
            problem += both[j] <= x[j, t, w]
            problem += both[j] >= x[j, s, v] + x[j, t, w] - 1
        problem += lpSum(both.values()) >= 1
    return problem


def dma_transfers():
    """A hardware test: 24 aligned transfers that move 12 KiB in all through 64 KiB of memory.
    Buffers come in address order, none crosses a 4 KiB page, and 4 channels share the load."""
    problem, rng = pulp.LpProblem("dma_transfers"), np.random.default_rng(106)
    transfers, channels = range(24), range(4)
    address = integers(problem, "address", transfers, 0, 65535)
    length = integers(problem, "length", transfers, 4, 2048)
    word = integers(problem, "word", transfers, 0, 16383)
    beats = integers(problem, "beats", transfers, 1, 512)
    page = integers(problem, "page", transfers, 0, 15)
    on = binaries(problem, "on", product(transfers, channels))
    longest = rng.choice([256, 512, 1024, 2048], 4, replace=False).tolist()
    for t in transfers:
        problem += address[t] == 4 * word[t]
        problem += length[t] == 4 * beats[t]
        problem += address[t] >= 4096 * page[t]
        problem += address[t] + length[t] <= 4096 * (page[t] + 1)
        problem += lpSum(on[t, c] for c in channels) == 1
        problem += length[t] <= lpSum(longest[c] * on[t, c] for c in channels)
    for t, following in pairwise(transfers):
        problem += address[t] + length[t] <= address[following]
    for c in channels:
        problem += lpSum(on[t, c] for t in transfers) >= 4
    problem += lpSum(length.values()) == 12 * 1024
    return problem


def synthetic_gene():
    """Codons for a protein of 240 residues: even GC content, few rare codons, no cut sites."""
    problem, rng = pulp.LpProblem("synthetic_gene"), np.random.default_rng(107)
    code = "FFLLSSSSYY**CC*WLLLLPPPPHHQQRRRRIIIMTTTTNNKKSSRRVVVVAAAADDEEGGGG"
    amino = dict(zip(map("".join, product("TCAG", repeat=3)), code, strict=True))
    protein = ["M", *rng.choice(list(code.replace("*", "")), 239)]
    options = [[c for c in amino if amino[c] == residue] for residue in protein]
    x = binaries(problem, "codon", [(i, c) for i in range(240) for c in options[i]])
    for i in range(240):
        problem += lpSum(x[i, c] for c in options[i]) == 1
    for start in range(0, 221, 10):
        window = [(i, c) for i in range(start, start + 20) for c in options[i]]
        gc = lpSum((c.count("G") + c.count("C")) * x[i, c] for i, c in window)
        problem += gc >= 24
        problem += gc <= 36
    rare = {"AGG", "AGA", "CGA", "CTA", "ATA", "CCC"}
    problem += lpSum(x[i, c] for i, c in x if c in rare) <= 8
    banned = ["GAATTC", "GGATCC", "AAGCTT", "CTCGAG", "GGTCTC", "GAGACC", "AAAAAA", "TTTTTT"]
    for i in range(238):
        for a, b, c in product(*options[i : i + 3]):
            if any(site in a + b + c for site in banned):
                problem += x[i, a] + x[i + 1, b] + x[i + 2, c] <= 2
    return problem


def stimulus_order():
    """96 trials of 4 conditions for a brain scan: balanced in each block, never three alike
    in a row, and every condition follows every other about equally often."""
    problem, rng = pulp.LpProblem("stimulus_order"), np.random.default_rng(108)
    trials, conditions = range(96), range(4)
    x = binaries(problem, "show", product(trials, conditions))
    for t in trials:
        problem += lpSum(x[t, c] for c in conditions) == 1
    for start, c in product(range(0, 96, 24), conditions):
        problem += lpSum(x[t, c] for t in range(start, start + 24)) == 6
    for t, c in product(trials[:-2], conditions):
        problem += x[t, c] + x[t + 1, c] + x[t + 2, c] <= 2
    for a, b in product(conditions, repeat=2):
        follows = binaries(problem, label("follows", (a, b)), trials[:-1])
        for t in follows:
            problem += follows[t] <= x[t, a]
            problem += follows[t] <= x[t + 1, b]
            problem += follows[t] >= x[t, a] + x[t + 1, b] - 1
        problem += lpSum(follows.values()) >= 5
        problem += lpSum(follows.values()) <= 7
    problem += x[0, int(rng.integers(4))] == 1
    return problem


def depot_charging():
    """A load scenario for a grid study: 20 vans charge over 14 hours, on 12 chargers and 110 kW."""
    problem, rng = pulp.LpProblem("depot_charging"), np.random.default_rng(109)
    vans, hours = range(20), range(14)
    power = integers(problem, "power", product(vans, hours), 0, 11)
    plugged = binaries(problem, "plugged", product(vans, hours))
    charge = integers(problem, "charge", product(vans, range(15)), 0, 75)
    for v in vans:
        arrives, leaves = int(rng.integers(0, 4)), int(rng.integers(11, 15))
        problem += charge[v, 0] == int(rng.integers(8, 35))
        problem += charge[v, leaves] >= int(rng.integers(55, 71))
        for h in hours:
            problem += charge[v, h + 1] == charge[v, h] + power[v, h]
            problem += power[v, h] <= 11 * plugged[v, h]
            problem += power[v, h] >= 2 * plugged[v, h]
            if not arrives <= h < leaves:
                problem += plugged[v, h] == 0
    for h in hours:
        problem += lpSum(plugged[v, h] for v in vans) <= 12
        problem += lpSum(power[v, h] for v in vans) <= (50 if h < 3 else 110)
    return problem


def bank_statement():
    """A made-up month of spending in cents, 5 categories over 30 days, as a test fixture.
    It matches given totals to 5%, is never overdrawn, and closes on a given balance."""
    problem, rng = pulp.LpProblem("bank_statement"), np.random.default_rng(110)
    days = range(30)
    # The smallest and largest payment, the usual number of payments, and the month's total.
    habits = {
        "groceries": (800, 14000, 9, 52000),
        "cafes": (300, 4500, 12, 17000),
        "fuel": (2500, 8000, 3, 16000),
        "shopping": (1000, 25000, 4, 30000),
        "leisure": (900, 9000, 4, 15000),
    }
    spend = integers(problem, "spend", product(habits, days), 0, 25000)
    pays = binaries(problem, "pays", product(habits, days))
    balance = integers(problem, "balance", range(31), 0, 500000)
    for k, (smallest, largest, payments, total) in habits.items():
        for d in days:
            problem += spend[k, d] >= smallest * pays[k, d]
            problem += spend[k, d] <= largest * pays[k, d]
        problem += lpSum(pays[k, d] for d in days) >= payments - 1
        problem += lpSum(pays[k, d] for d in days) <= payments + 1
        problem += lpSum(spend[k, d] for d in days) >= 0.95 * total
        problem += lpSum(spend[k, d] for d in days) <= 1.05 * total
    wages_and_bills = {0: -110000, 9: -18500, 13: 135000, 27: 135000}
    for d in days:
        spent = lpSum(spend[k, d] for k in habits)
        problem += balance[d + 1] == balance[d] + wages_and_bills.get(d, 0) - spent
        problem += lpSum(pays[k, d] for k in habits) <= 3
    opening = int(rng.integers(170000, 190000))
    problem += balance[0] == opening
    problem += balance[30] == opening + 11237
    return problem


def synthetic_population():
    """How often to copy each of 500 surveyed households to fill a tract of 1,200 homes.
    Counts of homes by size, income and cars, and of people by age, match the census to 3%."""
    problem, rng = pulp.LpProblem("synthetic_population"), np.random.default_rng(111)
    size = rng.choice(range(1, 6), 500, p=[0.28, 0.34, 0.16, 0.14, 0.08])
    income = rng.integers(0, 5, 500)
    cars = rng.binomial(3, 0.2 + 0.05 * income + 0.04 * size)
    ages = np.array([rng.multinomial(n - 1, [0.45, 0.25, 0.2, 0.1]) for n in size])
    ages[range(500), rng.integers(1, 4, 500)] += 1  # every household has an adult
    true_copies = rng.multinomial(1200, (income + 2) / (income + 2).sum())
    copies = integers(problem, "copies", range(500), 0, 12)
    problem += lpSum(copies.values()) == 1200
    kinds = [(trait == k).astype(int) for trait in (size, income, cars) for k in np.unique(trait)]
    for counts in [*kinds, *ages.T]:
        census, total = int(counts @ true_copies), lpDot(counts.tolist(), copies.values())
        problem += total >= 0.97 * census
        problem += total <= 1.03 * census
    return problem


def causal_graph():
    """An acyclic graph of 30 to 40 arrows on 20 nodes, to test a causal discovery method.
    Nodes have at most 3 parents, none is isolated, and some arrows are known or ruled out."""
    problem, rng = pulp.LpProblem("causal_graph"), np.random.default_rng(112)
    nodes = range(20)
    arrow = binaries(problem, "arrow", permutations(nodes, 2))
    depth = integers(problem, "depth", nodes, 0, 19)
    for a, b in arrow:
        problem += depth[b] >= depth[a] + 1 - 20 * (1 - arrow[a, b])
    for n in nodes:
        parents = lpSum(arrow[a, n] for a in nodes if a != n)
        children = lpSum(arrow[n, b] for b in nodes if b != n)
        problem += parents <= 3
        problem += parents + children >= 1
    problem += lpSum(arrow.values()) >= 30
    problem += lpSum(arrow.values()) <= 40
    pairs = rng.permutation(list(combinations(nodes, 2))).tolist()
    for a, b in pairs[:4]:
        problem += arrow[a, b] == 1
    for a, b in pairs[4:24]:
        problem += arrow[a, b] + arrow[b, a] == 0
    return problem


def counterpoint():
    """A 16-bar line above a given bass, for a music exercise: consonant, mostly by step,
    without parallel fifths or octaves, and closing on the tonic."""
    problem, rng = pulp.LpProblem("counterpoint"), np.random.default_rng(113)
    bars, notes = range(16), [60, 62, 64, 65, 67, 69, 71, 72, 74, 76, 77, 79]
    scale, degrees = [48, 50, 52, 53, 55, 57], [0]
    for _ in range(13):
        degrees.append(rng.choice([d for d in range(6) if 1 <= abs(d - degrees[-1]) <= 2]))
    bass = [scale[d] for d in [*degrees, 1, 0]]
    x, leap = binaries(problem, "sing", product(bars, notes)), binaries(problem, "leap", bars[1:])
    pitch = [lpSum(n * x[b, n] for n in notes) for b in bars]
    for b in bars:
        consonant = (0, 7) if b == 0 else (0, 3, 4, 7, 8, 9)
        problem += lpSum(x[b, n] for n in notes) == 1
        problem += lpSum(x[b, n] for n in notes if (n - bass[b]) % 12 not in consonant) == 0
    for a, b in pairwise(bars):
        problem += pitch[b] - pitch[a] <= 2 + 5 * leap[b]
        problem += pitch[a] - pitch[b] <= 2 + 5 * leap[b]
        for n in notes:
            problem += x[a, n] + x[b, n] <= 1
        for perfect in (0, 7):
            both = [x[t, n] for t in (a, b) for n in notes if (n - bass[t]) % 12 == perfect]
            problem += lpSum(both) <= 1
    for n in notes:
        problem += lpSum(x[b, n] for b in bars) <= 4
    problem += lpSum(leap.values()) <= 5
    problem += x[14, 71] == 1
    problem += x[15, 72] == 1
    return problem


def planogram():
    """A layout to try in a shop: 60 products on 5 shelves of 3.6 m, each nearly full.
    Heavy goods stay low, and each of 10 brands keeps to two shelves at most."""
    problem, rng = pulp.LpProblem("planogram"), np.random.default_rng(114)
    goods, shelves, brands = range(60), range(5), range(10)
    width, brand = rng.integers(55, 160, 60).tolist(), rng.integers(0, 10, 60)
    heavy, fewest = rng.random(60) < 0.2, rng.choice([1, 2, 3], 60, p=[0.5, 0.35, 0.15])
    facings = integers(problem, "facings", product(goods, shelves), 0, 6)
    on = binaries(problem, "on", product(goods, shelves))
    present = binaries(problem, "present", product(brands, shelves))
    for g in goods:
        problem += lpSum(on[g, s] for s in shelves) == 1
        for s in shelves:
            problem += facings[g, s] <= 6 * on[g, s]
            problem += facings[g, s] >= int(fewest[g]) * on[g, s]
            problem += on[g, s] <= present[int(brand[g]), s]
        if heavy[g]:
            problem += on[g, 0] + on[g, 1] == 1
    for s in shelves:
        filled = lpSum(width[g] * facings[g, s] for g in goods)
        problem += filled <= 3600
        problem += filled >= 3450
    for b in brands:
        problem += lpSum(present[b, s] for s in shelves) <= 2
    return problem


def housing_lottery():
    """200 students each get one of the 5 halls they listed, out of 12 with 18 beds each.
    Friends stay together, halls mix first-years with others, and 40% get their first choice."""
    problem, rng = pulp.LpProblem("housing_lottery"), np.random.default_rng(115)
    students, halls = range(200), range(12)
    appeal, first_year = rng.dirichlet([5] * 12), rng.random(200) < 0.4
    listed = [rng.choice(12, 5, replace=False, p=appeal).tolist() for _ in students]
    friends = rng.permutation(200)[:50].reshape(-1, 2).tolist()
    x = binaries(problem, "live", product(students, halls))
    for a, b in friends:
        listed[b] = listed[a]
        for h in halls:
            problem += x[a, h] == x[b, h]
    for s in students:
        problem += lpSum(x[s, h] for h in halls) == 1
        problem += lpSum(x[s, h] for h in listed[s]) == 1
    for h in halls:
        residents = lpSum(x[s, h] for s in students)
        first_years = lpSum(x[s, h] for s in students if first_year[s])
        problem += residents <= 18
        problem += first_years >= 0.25 * residents
        problem += first_years <= 0.6 * residents
    problem += lpSum(x[s, listed[s][0]] for s in students) >= 80
    return problem


def security_patrols():
    """An unpredictable day for 3 airport patrols: 12 hourly posts among 14 sites.
    Patrols move only to nearby sites, and risky sites get more visits and shorter gaps."""
    problem, rng = pulp.LpProblem("security_patrols"), np.random.default_rng(116)
    patrols, sites, hours = range(3), range(14), range(12)
    place, risky = rng.random((14, 2)), rng.choice(14, 4, replace=False).tolist()
    near = np.linalg.norm(place[:, None] - place, axis=2) <= 0.5
    at = binaries(problem, "at", product(patrols, sites, hours))
    for p in patrols:
        problem += at[p, p, 0] == 1
        for h in hours:
            problem += lpSum(at[p, s, h] for s in sites) == 1
        for s, (h, later) in product(sites, pairwise(hours)):
            problem += at[p, s, h] <= lpSum(at[p, t, later] for t in sites if t != s and near[s, t])
    for s in sites:
        visits = [lpSum(at[p, s, h] for p in patrols) for h in hours]
        for h in hours:
            problem += visits[h] <= 1
        problem += lpSum(visits) >= (4 if s in risky else 1)
        if s in risky:
            for start in range(9):
                problem += lpSum(visits[start : start + 4]) >= 1
    return problem


HELD_OUT = {
    build.__name__: build
    for build in (
        school_timetable,
        cup_draw,
        dungeon,
        card_deck,
        pairwise_tests,
        dma_transfers,
        synthetic_gene,
        stimulus_order,
        depot_charging,
        bank_statement,
        synthetic_population,
        causal_graph,
        counterpoint,
        planogram,
        housing_lottery,
        security_patrols,
    )
}
