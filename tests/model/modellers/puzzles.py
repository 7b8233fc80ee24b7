"""Small random models in no library's terms, with their solutions by enumeration.

Variables are known by position. An item is (coefficient, variable, constant), and a literal is
(variable, the value that makes it true).
"""

import itertools
import math
import os
import random
from dataclasses import dataclass

EXAMPLES = int(os.environ.get("TRUEDRAW_PUZZLES", "3"))  # for each kind of rule
BOOLEANS = 3  # the first variables


@dataclass
class Rule:
    """It holds where all of `when` do; or, if `iff`, just where the first of them does."""

    kind: str
    items: list
    literals: list
    data: object
    when: list
    iff: bool


@dataclass
class Puzzle:
    domains: list
    rules: list
    costs: list
    maximise: bool

    def solutions(self):
        points = itertools.product(*self.domains)
        return [x for x in points if all(_obeyed(rule, x) for rule in self.rules)]

    def log_weights(self, beta):
        sign = beta if self.maximise else -beta
        return {
            x: sign * sum(map(math.prod, zip(self.costs, x, strict=True))) for x in self.solutions()
        }


def _obeyed(rule, x):
    values = [a * x[j] + b for a, j, b in rule.items]
    holds = MEANINGS[rule.kind](values, [x[j] == v for j, v in rule.literals], rule.data)
    enforced = all(x[j] == v for j, v in rule.when)
    return holds == enforced if rule.iff else holds or not enforced


def _accepts(word, moves):
    state = 0
    for letter in word:
        state = moves.get((state, letter))
    return state in (0, 1)


def _apart(starts, sizes):
    pairs = itertools.combinations(zip(starts, sizes, strict=True), 2)
    return all(s + d <= t or t + e <= s for (s, d), (t, e) in pairs)


def _fits(starts, sizes):
    times = [t for s, d in zip(starts, sizes, strict=True) for t in range(s, s + d)]
    return max(map(times.count, times)) <= 2


# From the three items' values v, the three literals' truths t, and the rule's data.
MEANINGS = {
    "at_most": lambda v, t, data: sum(v) <= data,
    "equal": lambda v, t, data: v[0] + v[1] == v[2],
    "different": lambda v, t, data: v[0] != v[1],
    "domain": lambda v, t, data: v[0] in data,
    "or": lambda v, t, data: any(t),
    "and": lambda v, t, data: all(t[:2]),
    "xor": lambda v, t, data: sum(t) % 2 == 1,
    "is_or": lambda v, t, data: t[0] == any(t[1:]),
    "is_and": lambda v, t, data: t[0] == all(t[1:]),
    "exactly_one": lambda v, t, data: sum(t) == 1,
    "all_different": lambda v, t, data: len(set(v)) == 3,
    "element": lambda v, t, data: 0 <= v[0] < 4 and [*data, v[1]][v[0]] == v[2],
    "table": lambda v, t, data: tuple(v[:2]) in data,
    "forbidden": lambda v, t, data: tuple(v[:2]) not in data,
    "automaton": lambda v, t, data: _accepts(v, data),
    "max": lambda v, t, data: max(v[0], v[1], data) == v[2],
    "min": lambda v, t, data: min(v[0], v[1], data) == v[2],
    "abs": lambda v, t, data: abs(v[0]) == v[1],
    "switch": lambda v, t, data: t[0] * v[0] == v[1],
    "product": lambda v, t, data: v[0] * v[1] == v[2],
    "quotient": lambda v, t, data: math.trunc(v[0] / data) == v[1],
    "remainder": lambda v, t, data: math.fmod(v[0], abs(data)) == v[1],
    "no_overlap": lambda v, t, data: _apart(v, data),
    "cumulative": lambda v, t, data: _fits(v, data),
}


def _data(kind, rng):
    small = range(-2, 5)
    match kind:
        case "domain":
            return sorted(rng.sample(range(-4, 9), rng.randint(1, 7)))
        case "element":
            return rng.choices(small, k=3)
        case "table" | "forbidden":
            return [tuple(rng.choices(small, k=2)) for _ in range(rng.randint(1, 25))]
        case "automaton":
            keys = rng.sample(list(itertools.product(range(3), small)), 17)
            return {key: rng.randrange(3) for key in [(0, 0), *keys]}
        case "quotient" | "remainder":
            return rng.choice([-3, -1, 2, 2, 3])
        case "no_overlap" | "cumulative":
            return rng.choices([1, 2, 3], k=3)
    return rng.choice(small)


def _domain(rng, is_wide):
    low = rng.randint(-3, 1)
    values = list(range(low, low + (40 if is_wide else rng.randint(1, 6))))
    if rng.random() < 0.25:
        values = sorted(rng.sample(values, max(1, len(values) - 2)))
    return values


def puzzle(seed, kind, writer):
    """A rule of this kind, and up to two more, all in forms that the writer takes."""
    rng = random.Random(seed)
    domains = [[0, 1]] * BOOLEANS + [_domain(rng, j == 0 and rng.random() < 0.3) for j in range(3)]
    if not writer.holes:
        domains = [list(range(values[0], values[-1] + 1)) for values in domains]
    rules = []
    for each in [kind, *rng.choices(writer.kinds, k=rng.choice([0, 0, 1, 2]))]:
        columns = rng.sample(range(BOOLEANS, 6), 3)
        if rng.random() < 0.2:
            columns[rng.randrange(3)] = rng.randrange(6)
        items = [
            (rng.choice([1, 1, 1, 1, -1, 2]), j, rng.choice([0, 0, 0, 1, -2])) for j in columns
        ]
        literals = [(j, rng.randrange(2)) for j in rng.sample(range(BOOLEANS), 3)]
        conditions = rng.choice([0, 0, 1, 2][: 2 + writer.most_conditions(each)])
        when = [(rng.randrange(BOOLEANS), rng.randrange(2)) for _ in range(conditions)]
        iff = conditions == 1 and writer.reifies and rng.random() < 0.6
        rules.append(Rule(each, items, literals, _data(each, rng), when, iff))
    rng.shuffle(rules)
    return Puzzle(domains, rules, rng.choices(range(-2, 3), k=6), rng.random() < 0.5)
