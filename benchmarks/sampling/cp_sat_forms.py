"""Four field models as a CP-SAT user writes them. Each has the solutions of its PuLP form."""

from itertools import pairwise, product

import numpy as np
from ortools.sat.python import cp_model


def nurse(scale=1):
    model = cp_model.CpModel()
    rng = np.random.default_rng(0)
    nurses, days = range(round(20 * scale)), range(round(28 * scale))
    x = {key: model.new_bool_var(f"x{key}") for key in product(nurses, days, "ELN")}
    for d, (k, staff) in product(days, zip("ELN", (5, 4, 2), strict=True)):
        need = max(1, int(staff * scale))
        model.add_linear_constraint(sum(x[n, d, k] for n in nurses), need, need + 1)
    for n in nurses:
        works = [sum(x[n, d, k] for k in "ELN") for d in days]
        for d in days:
            model.add_at_most_one(x[n, d, k] for k in "ELN")
        for d, following in pairwise(days):
            early, late = x[n, following, "E"], x[n, following, "L"]
            model.add_bool_and(~early, ~late).only_enforce_if(x[n, d, "N"])
            model.add_implication(x[n, d, "L"], ~early)
        for d in days[:-5]:
            model.add(sum(works[d : d + 6]) <= 5)
        model.add_linear_constraint(sum(works), int(15 * scale), round(19 * scale))
        model.add(sum(x[n, d, "N"] for d in days) <= max(2, round(5 * scale)))
        model.add(works[rng.integers(len(days))] == 0)
    return model


def sudoku(scale=1):
    model = cp_model.CpModel()
    rng = np.random.default_rng(0)
    cell = np.array([[model.new_int_var(1, 9, f"cell{i}{j}") for j in range(9)] for i in range(9)])
    for k in range(9):
        i, j = 3 * (k // 3), 3 * (k % 3)
        for group in (cell[k], cell[:, k], cell[i : i + 3, j : j + 3].flat):
            model.add_all_different(list(group))
    for c in rng.permutation(81)[: {1: 17, 0.5: 24}.get(scale, 30)]:
        i, j = divmod(int(c), 9)
        model.add(cell[i, j] == 1 + (3 * i + i // 3 + j) % 9)
    return model


def job_shop(scale=1):
    model = cp_model.CpModel()
    rng = np.random.default_rng(0)
    n = round(6 * scale)
    length = rng.integers(1, 10, (n, n))
    route = [rng.permutation(n) for _ in range(n)]
    horizon = int(1.6 * max(length.sum(0).max(), length.sum(1).max()))
    task = {}
    for j, m in product(range(n), repeat=2):
        start, end = (model.new_int_var(0, horizon, f"{name}{j}{m}") for name in ("start", "end"))
        task[j, m] = model.new_interval_var(start, int(length[j, m]), end, f"task{j}{m}")
    for j in range(n):
        for a, b in pairwise(route[j]):
            model.add(task[j, b].start_expr() >= task[j, a].end_expr())
    for m in range(n):
        model.add_no_overlap(task[j, m] for j in range(n))
    return model


def stimulus(scale=1):
    model = cp_model.CpModel()
    bursts = []
    for t in range(round(4 * scale)):
        addr, end = (model.new_int_var(0, 2**32, f"{name}{t}") for name in ("addr", "end"))
        offset, length = model.new_int_var(0, 4095, f"off{t}"), model.new_int_var(1, 256, f"len{t}")
        write, secure = model.new_bool_var(f"write{t}"), model.new_bool_var(f"secure{t}")
        model.add_modulo_equality(0, addr, 4)
        model.add_modulo_equality(offset, addr, 4096)
        model.add(offset + 4 * length <= 4096)
        model.add(addr >= 0x1000_0000).only_enforce_if(write)
        model.add(addr <= 0x1FFF_FFFF).only_enforce_if(secure)
        model.add(length <= 16).only_enforce_if(secure)
        bursts.append(model.new_interval_var(addr, 4 * length, end, f"burst{t}"))
    model.add_no_overlap(bursts)
    return model


FORMS = {form.__name__: form for form in (sudoku, job_shop, stimulus, nurse)}
