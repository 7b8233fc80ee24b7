"""Models that people want random solutions of, written in PuLP as they would write them.

Each is seeded. A `scale` of 1 is the real size, and 0.5 is half. The engine is tuned on them.
"""

from functools import partial
from itertools import combinations, pairwise, permutations, product

import numpy as np
import pulp
from pulp import lpDot, lpSum


def label(name, key):
    return "_".join(map(str, (name, *key) if isinstance(key, tuple) else (name, key)))


def binaries(problem, name, keys):
    return {key: problem.add_variable(label(name, key), cat="Binary") for key in keys}


def nurse(scale=1, staff=1):
    """A month of early, late and night shifts, with cover and rest rules."""
    problem = pulp.LpProblem("nurse")
    rng = np.random.default_rng(0)
    nurses, days = round(20 * scale * staff), round(28 * scale)
    x = binaries(problem, "x", product(range(nurses), range(days), "ELN"))
    works = {(n, d): lpSum(x[n, d, k] for k in "ELN") for n in range(nurses) for d in range(days)}
    need = {k: max(1, int(n * scale * staff)) for k, n in zip("ELN", (5, 4, 2), strict=True)}
    for d in range(days):
        for k in "ELN":
            problem += lpSum(x[n, d, k] for n in range(nurses)) >= need[k]
            problem += lpSum(x[n, d, k] for n in range(nurses)) <= need[k] + staff
    for n in range(nurses):
        for d in range(days):
            problem += works[n, d] <= 1
        for d in range(days - 1):
            problem += x[n, d, "N"] + x[n, d + 1, "E"] + x[n, d + 1, "L"] <= 1
            problem += x[n, d, "L"] + x[n, d + 1, "E"] <= 1
        for d in range(days - 5):
            problem += lpSum(works[n, e] for e in range(d, d + 6)) <= 5
        problem += lpSum(works[n, d] for d in range(days)) >= int(15 * scale)
        problem += lpSum(works[n, d] for d in range(days)) <= round(19 * scale)
        problem += lpSum(x[n, d, "N"] for d in range(days)) <= max(2, round(5 * scale))
        problem += works[n, int(rng.integers(days))] == 0
    return problem


def wedding(scale=1):
    """Guests at tables of 6 to 8, with couples together and some pairs apart."""
    problem = pulp.LpProblem("wedding")
    rng = np.random.default_rng(0)
    tables = round(10 * scale)
    guests = round(7.6 * tables)
    x = binaries(problem, "seat", product(range(guests), range(tables)))
    for g in range(guests):
        problem += lpSum(x[g, t] for t in range(tables)) == 1
    for t in range(tables):
        problem += lpSum(x[g, t] for g in range(guests)) <= 8
        problem += lpSum(x[g, t] for g in range(guests)) >= 6
        for g in range(0, guests // 2, 2):
            problem += x[g, t] == x[g + 1, t]
    for _ in range(tables):
        a, b = (2 * int(v) for v in rng.choice(guests // 2, 2, replace=False))
        for t in range(tables):
            problem += x[a, t] + x[b, t] <= 1
    return problem


def santa(scale=1):
    """Who gives to whom: never within a family, and never in a swap."""
    problem = pulp.LpProblem("santa")
    rng = np.random.default_rng(0)
    n = round(30 * scale)
    family = np.sort(rng.integers(0, n // 4, n))
    x = binaries(
        problem, "gives", [(a, b) for a in range(n) for b in range(n) if family[a] != family[b]]
    )
    for a in range(n):
        problem += lpSum(x[a, b] for b in range(n) if (a, b) in x) == 1
        problem += lpSum(x[b, a] for b in range(n) if (b, a) in x) == 1
    for a, b in x:
        if a < b:
            problem += x[a, b] + x[b, a] <= 1
    return problem


def round_robin(scale=1):
    """A league in which no team plays three rounds running at home, or away."""
    problem = pulp.LpProblem("league")
    n = 2 * round(6 * scale)
    rounds = range(n - 1)
    x = binaries(problem, "game", [(a, b, k) for a, b in permutations(range(n), 2) for k in rounds])
    for a, b in combinations(range(n), 2):
        problem += lpSum(x[a, b, k] + x[b, a, k] for k in rounds) == 1
    for a in range(n):
        home = [lpSum(x[a, b, k] for b in range(n) if b != a) for k in rounds]
        for k in rounds:
            problem += home[k] + lpSum(x[b, a, k] for b in range(n) if b != a) == 1
        for k in range(n - 3):
            problem += lpSum(home[k : k + 3]) <= 2
            problem += lpSum(home[k : k + 3]) >= 1
    return problem


def reviewers(scale=1):
    """Three reviewers a paper, and 3 to 5 papers a reviewer, without conflicts."""
    problem = pulp.LpProblem("review")
    rng = np.random.default_rng(0)
    papers, people = round(60 * scale), round(40 * scale)
    x = binaries(
        problem, "rev", [(a, b) for a in range(papers) for b in range(people) if rng.random() > 0.1]
    )
    for a in range(papers):
        problem += lpSum(x[a, b] for b in range(people) if (a, b) in x) == 3
    for b in range(people):
        load = lpSum(x[a, b] for a in range(papers) if (a, b) in x)
        problem += load <= 5
        problem += load >= 3
    return problem


def sortition(scale=1):
    """A citizens' panel that meets quotas on five attributes."""
    problem = pulp.LpProblem("assembly")
    rng = np.random.default_rng(0)
    n, k = round(500 * scale), round(40 * scale)
    x = binaries(problem, "pick", range(n))
    problem += lpSum(x.values()) == k
    attrs = {
        "gender": ([0.5, 0.5], [0.45, 0.55]),
        "age": ([0.2, 0.25, 0.3, 0.25], [0.1, 0.2, 0.3, 0.4]),
        "region": ([0.3, 0.25, 0.2, 0.15, 0.1], [0.4, 0.2, 0.2, 0.1, 0.1]),
        "edu": ([0.3, 0.4, 0.3], [0.12, 0.33, 0.55]),
        "view": ([0.4, 0.35, 0.25], [0.6, 0.28, 0.12]),
    }
    for a, (census, pool) in attrs.items():
        group = rng.choice(len(pool), n, p=pool)
        for c, share in enumerate(census):
            seats = lpSum(x[i] for i in range(n) if group[i] == c)
            problem += seats >= round(share * k) - 1, f"{a}{c}_min"
            problem += seats <= round(share * k) + 1, f"{a}{c}_max"
    return problem


def trial(scale=1, tol=0.05):
    """Two arms of equal size, balanced on six covariates."""
    problem = pulp.LpProblem("trial")
    rng = np.random.default_rng(0)
    n = 2 * round(100 * scale)
    covariates = np.round(
        rng.normal([55, 27, 130, 5.5, 6.1, 80], [12, 4, 15, 1, 0.8, 20], (n, 6)), 2
    )
    x = binaries(problem, "treat", range(n))
    problem += lpSum(x.values()) == n // 2
    for c in covariates.T:
        diff = lpSum(float(c[i]) * (2 * x[i] - 1) for i in range(n)) / (n // 2)
        problem += diff <= tol * c.std()
        problem += diff >= -tol * c.std()
    return problem


def teams(scale=1):
    """Teams of five, even in skill, each with a woman."""
    problem = pulp.LpProblem("teams")
    rng = np.random.default_rng(0)
    count = round(8 * scale)
    n = 5 * count
    skill = rng.integers(40, 100, n)
    woman = rng.random(n) < 0.4
    x = binaries(problem, "on", product(range(n), range(count)))
    for i in range(n):
        problem += lpSum(x[i, t] for t in range(count)) == 1
    for t in range(count):
        problem += lpSum(x[i, t] for i in range(n)) == 5
        strength = lpSum(int(skill[i]) * x[i, t] for i in range(n))
        problem += strength <= 1.05 * skill.sum() / count
        problem += strength >= 0.95 * skill.sum() / count
        problem += lpSum(x[i, t] for i in range(n) if woman[i]) >= 1
    return problem


def exam(scale=1):
    """A test form with set topics, length and information at three abilities."""
    problem = pulp.LpProblem("exam")
    rng = np.random.default_rng(0)
    n, k = round(300 * scale), round(40 * scale)
    a, b = rng.lognormal(0, 0.3, n), rng.normal(0, 1, n)
    topic = rng.integers(0, 5, n)
    secs = rng.integers(30, 150, n)
    x = binaries(problem, "item", range(n))
    problem += lpSum(x.values()) == k
    for t in range(5):
        problem += lpSum(x[i] for i in range(n) if topic[i] == t) == k // 5
    problem += lpSum(int(secs[i]) * x[i] for i in range(n)) <= 90 * k
    for th in (-1, 0, 1):
        q = 1 / (1 + np.exp(-1.7 * a * (th - b)))
        info = np.round((1.7 * a) ** 2 * q * (1 - q), 3)
        information = lpSum(float(info[i]) * x[i] for i in range(n))
        problem += information >= 1.10 * k * info.mean()
        problem += information <= 1.20 * k * info.mean()
    for _ in range(n // 10):
        i, j = rng.choice(n, 2, replace=False)
        problem += x[i] + x[j] <= 1
    return problem


def ecology(scale=1):
    """Presence tables with given row and column sums."""
    problem = pulp.LpProblem("null")
    rng = np.random.default_rng(0)
    m, n = round(30 * scale), round(20 * scale)
    seen = rng.random((m, n)) < np.outer(rng.uniform(0.15, 0.9, m), rng.uniform(0.3, 1, n))
    x = binaries(problem, "occ", product(range(m), range(n)))
    for i in range(m):
        problem += lpSum(x[i, j] for j in range(n)) == int(seen[i].sum())
    for j in range(n):
        problem += lpSum(x[i, j] for i in range(m)) == int(seen[:, j].sum())
    return problem


def table3(scale=1):
    """Three-way tables of counts with given two-way margins."""
    problem = pulp.LpProblem("table")
    rng = np.random.default_rng(0)
    shape = (4, 4, 4) if scale == 1 else (4, 4, 2) if scale == 0.5 else (3, 3, 2)
    seen = rng.poisson(5, shape)
    x = {k: problem.add_variable(label("n", k), 0, cat="Integer") for k in np.ndindex(shape)}
    for ax in range(3):
        for k, v in np.ndenumerate(seen.sum(ax)):
            problem += lpSum(x[(*k[:ax], i, *k[ax:])] for i in range(shape[ax])) == int(v)
    return problem


def degrees(scale=1):
    """Graphs with given degrees."""
    problem = pulp.LpProblem("graph")
    rng = np.random.default_rng(0)
    n = round(34 * scale)
    w = rng.pareto(2.5, n) + 1
    edges = np.triu(rng.random((n, n)) < np.outer(w, w) / w.mean() ** 2 * 4.5 / n, 1)
    degree = (edges + edges.T).sum(0)
    x = binaries(problem, "edge", combinations(range(n), 2))
    for v in range(n):
        problem += lpSum(x[e] for e in x if v in e) == int(degree[v])
    return problem


def sudoku(scale=1):
    """Completions of a few clues. A smaller scale gives more clues."""
    problem = pulp.LpProblem("sudoku")
    rng = np.random.default_rng(0)
    clues = {1: 17, 0.5: 24}.get(scale, 30)
    nine = range(9)
    x = binaries(problem, "cell", product(nine, nine, nine))
    for a, b in product(nine, nine):
        problem += lpSum(x[a, b, k] for k in nine) == 1
        problem += lpSum(x[a, k, b] for k in nine) == 1
        problem += lpSum(x[k, a, b] for k in nine) == 1
        problem += lpSum(x[3 * (a // 3) + k // 3, 3 * (a % 3) + k % 3, b] for k in nine) == 1
    for c in rng.permutation(81)[:clues]:
        i, j = divmod(int(c), 9)
        problem += x[i, j, (3 * i + i // 3 + j) % 9] == 1
    return problem


def colouring(scale=1):
    """Five-colourings of a random graph."""
    problem = pulp.LpProblem("colour")
    rng = np.random.default_rng(0)
    n = round(50 * scale)
    x = binaries(problem, "col", product(range(n), range(5)))
    for v in range(n):
        problem += lpSum(x[v, c] for c in range(5)) == 1
    for a, b in combinations(range(n), 2):
        if rng.random() < 6 / n:
            for c in range(5):
                problem += x[a, c] + x[b, c] <= 1
    return problem


def bin_packing(scale=1):
    """Items in bins that have about an eighth to spare."""
    problem = pulp.LpProblem("pack")
    rng = np.random.default_rng(0)
    n = round(30 * scale)
    size = rng.integers(10, 50, n)
    bins = int(np.ceil(size.sum() / 88))
    x = binaries(problem, "put", product(range(n), range(bins)))
    y = binaries(problem, "use", range(bins))
    problem += lpSum(y.values())
    for i in range(n):
        problem += lpSum(x[i, b] for b in range(bins)) == 1
    for b in range(bins):
        problem += lpSum(int(size[i]) * x[i, b] for i in range(n)) <= 100 * y[b]
    return problem


def job_shop(scale=1):
    """Start times within a horizon, with big-M rows for each pair on a machine."""
    problem = pulp.LpProblem("shop")
    rng = np.random.default_rng(0)
    n = round(6 * scale)
    length = rng.integers(1, 10, (n, n))
    route = [rng.permutation(n) for _ in range(n)]
    horizon = int(1.6 * max(length.sum(0).max(), length.sum(1).max()))
    start = {
        (j, m): problem.add_variable(
            f"start_{j}_{m}", 0, horizon - int(length[j, m]), cat="Integer"
        )
        for j in range(n)
        for m in range(n)
    }
    for j in range(n):
        for a, b in pairwise(route[j]):
            problem += start[j, b] >= start[j, a] + int(length[j, a])
    for m in range(n):
        for a, b in combinations(range(n), 2):
            z = problem.add_variable(f"before_{a}_{b}_{m}", cat="Binary")
            problem += start[a, m] + int(length[a, m]) <= start[b, m] + 1000 * (1 - z)
            problem += start[b, m] + int(length[b, m]) <= start[a, m] + 1000 * z
    return problem


def portfolio(scale=1):
    """Which assets to hold, so that some weights meet the return and sector limits."""
    problem = pulp.LpProblem("folio")
    rng = np.random.default_rng(0)
    n, k = round(50 * scale), round(10 * scale)
    mu = np.round(rng.normal(0.07, 0.03, n), 4)
    sector = rng.integers(0, 6, n)
    hold = binaries(problem, "hold", range(n))
    weight = [problem.add_variable(f"w_{i}", 0, 1) for i in range(n)]
    problem += lpSum(weight) == 1
    problem += lpSum(hold.values()) == k
    problem += lpDot(mu.tolist(), weight) >= 0.085
    for i in range(n):
        problem += weight[i] <= 2 / k * hold[i]
        problem += weight[i] >= 0.2 / k * hold[i]
    for c in range(6):
        problem += lpSum(weight[i] for i in range(n) if sector[i] == c) <= 0.35
    return problem


def menu(scale=1):
    """A week of meals within limits on nutrients, repeats and cost."""
    problem = pulp.LpProblem("menu")
    rng = np.random.default_rng(0)
    days = round(7 * scale)
    n = 45
    kcal = rng.integers(350, 950, n)
    protein = np.round(rng.uniform(8, 45, n), 1)
    salt = rng.integers(200, 1300, n)
    cost = np.round(rng.uniform(1.5, 7, n), 2)
    x = binaries(problem, "eat", product(range(days), range(n)))
    for d in range(days):
        for m in range(3):
            problem += lpSum(x[d, i] for i in range(m, n, 3)) == 1
        eaten = [x[d, i] for i in range(n)]
        problem += lpDot(kcal.tolist(), eaten) >= 1800
        problem += lpDot(kcal.tolist(), eaten) <= 2200
        problem += lpDot(protein.tolist(), eaten) >= 70
        problem += lpDot(salt.tolist(), eaten) <= 2300
    for i in range(n):
        problem += lpSum(x[d, i] for d in range(days)) <= 2
    problem += lpSum(float(cost[i]) * x[d, i] for d, i in x) <= 11 * days
    return problem


def config(scale=1):
    """A feature tree, with requirements and exclusions across it."""
    problem = pulp.LpProblem("config")
    rng = np.random.default_rng(0)
    n = round(300 * scale)
    feature = binaries(problem, "feat", range(n))
    problem += feature[0] == 1
    following, parent = 1, 0
    while following < n:
        kids = list(range(following, min(n, following + int(rng.integers(2, 7)))))
        u = rng.random()
        if u < 0.3 and parent:
            problem += lpSum(feature[k] for k in kids) == feature[parent]
        else:
            for k in kids:
                problem += feature[k] <= feature[parent]
            if u < 0.5:
                problem += lpSum(feature[k] for k in kids) >= feature[parent]
        following, parent = kids[-1] + 1, parent + 1
    for _ in range(n // 4):
        a, b = rng.choice(np.arange(5, n), 2, replace=False)
        problem += (
            (feature[a] <= feature[b]) if rng.random() < 0.6 else (feature[a] + feature[b] <= 1)
        )
    return problem


def stimulus(scale=1):
    """Disjoint AXI bursts: 32-bit aligned addresses, no 4 KB crossing, writes outside ROM."""
    problem = pulp.LpProblem("axi")
    M = 2**32
    bursts = []
    integer = partial(problem.add_variable, cat="Integer")
    for t in range(round(4 * scale)):
        addr, page, off, word = (
            integer(f"addr{t}", 0, M - 1),
            integer(f"page{t}", 0, 2**20 - 1),
            integer(f"off{t}", 0, 4095),
            integer(f"word{t}", 0, 2**30 - 1),
        )
        length, write, secure = (
            integer(f"len{t}", 1, 256),
            integer(f"write{t}", 0, 1),
            integer(f"secure{t}", 0, 1),
        )
        problem += addr == 4096 * page + off
        problem += addr == 4 * word
        problem += off + 4 * length <= 4096
        problem += addr >= 0x1000_0000 * write
        problem += addr <= 0x1FFF_FFFF + M * (1 - secure)
        problem += length <= 16 + 256 * (1 - secure)
        bursts.append((addr, length))
    for (i, (a, la)), (j, (b, lb)) in combinations(enumerate(bursts), 2):
        z = integer(f"below{i}_{j}", 0, 1)
        problem += a + 4 * la <= b + M * (1 - z)
        problem += b + 4 * lb <= a + M * z
    return problem


def districts(scale=1):
    """Contiguity by single-commodity flow from a fixed seat in each district."""
    problem = pulp.LpProblem("plan")
    n = 6 if scale == 1 else 4
    cells = list(product(range(n), repeat=2))
    size = n * n // 4
    roots = [(0, 0), (0, n - 1), (n - 1, 0), (n - 1, n - 1)]
    borders = [(u, v) for u in cells for v in cells if abs(u[0] - v[0]) + abs(u[1] - v[1]) == 1]
    x = binaries(problem, "in", [(*v, k) for v in cells for k in range(4)])
    for v in cells:
        problem += lpSum(x[*v, k] for k in range(4)) == 1
    for k, root in enumerate(roots):
        flow = {e: problem.add_variable(label("flow", (*e[0], *e[1], k)), 0) for e in borders}
        problem += lpSum(x[*v, k] for v in cells) == size
        problem += x[*root, k] == 1
        for v in cells:
            inflow = lpSum(flow[e] for e in borders if e[1] == v)
            problem += inflow <= (size - 1) * x[*v, k]
            if v != root:
                problem += inflow - lpSum(flow[e] for e in borders if e[0] == v) == x[*v, k]
    return problem


def fantasy(scale=1):
    """A squad under a salary cap, near the best expected score."""
    problem = pulp.LpProblem("dfs", pulp.LpMaximize)
    rng = np.random.default_rng(0)
    n = round(200 * scale)
    position = rng.choice(["QB", "RB", "WR", "TE", "DST"], n, p=[0.12, 0.25, 0.38, 0.15, 0.1])
    team = rng.integers(0, 20, n)
    salary = rng.integers(30, 95, n) * 100
    points = np.round(salary / 400 + rng.normal(0, 1.5, n), 2)
    x = binaries(problem, "play", range(n))
    problem += lpSum(float(points[i]) * x[i] for i in range(n))
    problem += lpSum(x.values()) == 9
    problem += lpSum(int(salary[i]) * x[i] for i in range(n)) <= 50000
    for k, (lo, hi) in {
        "QB": (1, 1),
        "RB": (2, 3),
        "WR": (3, 4),
        "TE": (1, 2),
        "DST": (1, 1),
    }.items():
        picked = lpSum(x[i] for i in range(n) if position[i] == k)
        problem += picked >= lo
        problem += picked <= hi
    for t in range(20):
        if (team == t).any():
            problem += lpSum(x[i] for i in range(n) if team[i] == t) <= 4
    return problem


def unit_commitment(scale=1):
    """Which generators run in each hour, near the least cost."""
    problem = pulp.LpProblem("uc")
    rng = np.random.default_rng(0)
    units, hours = round(10 * scale), round(24 * scale)
    cap = rng.integers(80, 400, units)
    cost = np.round(rng.uniform(15, 40, units), 2)
    fixed = rng.integers(100, 600, units)
    start_cost = rng.integers(200, 1500, units)
    load = np.round(cap.sum() * (0.55 + 0.25 * np.sin(np.arange(hours) / hours * 2 * np.pi - 2)))
    on = binaries(problem, "on", product(range(units), range(hours)))
    output = {k: problem.add_variable(label("mw", k), 0) for k in on}
    started = {k: problem.add_variable(label("up", k), 0, 1) for k in on}
    problem += lpSum(
        float(cost[g]) * output[g, t]
        + int(fixed[g]) * on[g, t]
        + int(start_cost[g]) * started[g, t]
        for g, t in on
    )
    for t in range(hours):
        problem += lpSum(output[g, t] for g in range(units)) == load[t]
        problem += lpSum(int(cap[g]) * on[g, t] for g in range(units)) >= 1.1 * load[t]
    for g, t in on:
        problem += output[g, t] <= int(cap[g]) * on[g, t]
        problem += output[g, t] >= 0.3 * cap[g] * on[g, t]
        problem += started[g, t] >= on[g, t] - (on[g, t - 1] if t else 0)
        problem += lpSum(started[g, k] for k in range(max(0, t - 2), t + 1)) <= on[g, t]
    return problem


def keywords(name, problem):
    """What `sample` is told besides the problem."""
    chosen = {}
    if prefix := {"portfolio": "hold_", "districts": "in_", "unit_commitment": "on_"}.get(name):
        chosen["over"] = [v.name for v in problem.variables() if v.name.startswith(prefix)]
    if name == "fantasy":
        chosen.update(within=3.0, replace=False)  # 2% of the optimum, which is about 150
    if name == "unit_commitment":
        chosen.update(within=7000.0 * len(chosen["over"]) / 240)  # about 1%
    return chosen


FIELD = {
    build.__name__: build
    for build in (
        nurse,
        wedding,
        santa,
        round_robin,
        reviewers,
        sortition,
        trial,
        teams,
        exam,
        ecology,
        table3,
        degrees,
        sudoku,
        colouring,
        bin_packing,
        job_shop,
        portfolio,
        menu,
        config,
        stimulus,
        districts,
        fantasy,
        unit_commitment,
    )
}
