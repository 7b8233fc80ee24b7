"""Random networks, and their solutions by trying every choice in plain Python."""

import itertools
import math

from truedraw.model.definitions import Operation
from truedraw.presolve.structure.forms import domain_of
from truedraw.program.network import Network, Node


def choice(values):
    return Node(Operation.CHOICE, domain_of(values))


def value_of(node, values):
    """As `Operation` describes it."""
    x, given = [values[k] for k, _ in node.arguments], node.parameters
    match node.operation:
        case Operation.SUM:
            multiples = sum(a * values[k] for k, a in node.arguments)
            return given[0] + multiples + sum(a * (values[k] == v) for k, v, a in node.literals)
        case Operation.MEMBER:
            return int(any(a <= x[0] <= b for a, b in zip(given[::2], given[1::2], strict=True)))
        case Operation.LOOKUP:
            return given[1 + x[0] - given[0]]
        case Operation.PRODUCT:
            return x[0] * x[1]
        case Operation.QUOTIENT:
            return math.trunc(x[0] / x[1]) if x[1] else 0
        case Operation.REMAINDER:
            return int(math.fmod(*x)) if x[1] else 0
        case Operation.ABSOLUTE:
            return abs(x[0])
        case Operation.MAXIMUM:
            return max(x)
        case Operation.ELEMENT:
            return x[1 + x[0]] if 0 <= x[0] < len(x) - 1 else x[1]
        case Operation.DIGIT:
            return x[0] >> given[0] & 1
        case Operation.TABLE:
            rows = [list(given[at : at + len(x)]) for at in range(0, len(given), len(x))]
            return rows.index(x) if x in rows else -1
        case Operation.SUBTOURS:
            cycles = {frozenset(_walk(x, stop)) for stop in range(len(x)) if _returns(x, stop)}
            return sum(len(cycle) > 1 and _root(x) not in cycle for cycle in cycles)
        case Operation.STEPS:
            walk = _walk(x, given[0])
            if x[given[0]] == given[0]:
                return 0
            return walk.index(_root(x)) if _root(x) in walk else len(x)


def _root(following):
    return next((stop for stop, other in enumerate(following) if other != stop), None)


def _walk(following, stop):
    walk = []
    while 0 <= stop < len(following) and stop not in walk:
        walk.append(stop)
        stop = following[stop]
    return walk


def _returns(following, stop):
    return following[_walk(following, stop)[-1]] == stop


def random_network(operation, rng, wide=False):
    """With nodes of that operation and of others, and the values of all at each solution."""
    tours = operation in (Operation.SUBTOURS, Operation.STEPS)
    pool = range(-1, 5) if tours else range(-4, 6)
    nodes = [choice(rng.sample(pool, rng.randint(1 + tours, 4))) for _ in range(3 + tours)]
    if wide:  # too wide to have a bit for each value
        far = [rng.choice([-1, 1]) * rng.randint(1100, 1500) + step for step in (0, 0, 1, 2)]
        nodes[0] = choice({*nodes[0].values(), *far, *range(rng.choice([0, 0, 70]))})
    points = [list(point) for point in itertools.product(*(node.values() for node in nodes))]
    others = list(Operation)[1:]
    for kind in (*rng.choices(others, k=rng.randint(0, 2)), operation, *rng.choices(others, k=1)):
        node = _operation(kind, nodes, points, rng)
        for point in points:
            point.append(value_of(node, point))
        taken = {point[-1] for point in points}
        domain = _domain(kind, node, taken, rng)
        is_constraint = kind == Operation.TABLE or not all(_has(domain, v) for v in taken)
        nodes.append(node._replace(domain=domain, is_constraint=is_constraint))
        if not (points := [point for point in points if _has(domain, point[-1])]):
            break
    return Network(nodes, range(len(nodes))), sorted(map(tuple, points))


def _has(domain, value):
    return any(low <= value <= high for low, high in domain)


def _domain(kind, node, taken, rng):
    """All that the node can give, or an interval or some single values among those."""
    low, high = min(taken) - rng.randint(0, 1), max(taken) + rng.randint(0, 1)
    if kind == Operation.TABLE:
        low, high = 0, len(node.parameters) // len(node.arguments) - 1
    elif kind in (Operation.MEMBER, Operation.DIGIT):
        low, high = 0, 1
    inside = sorted(value for value in taken if low <= value <= high) or [low]
    some = rng.choices(inside, k=rng.randint(1, 5))
    if kind == Operation.SUBTOURS and rng.random() < 0.5:
        return ((0, 0),)
    return rng.choice([((low, high),), ((min(some), max(some)),), domain_of(some)])


def _operation(kind, nodes, points, rng):
    small = [k for k, node in enumerate(nodes) if max(-node.lower, node.upper) < 2000]
    narrow = [k for k in small if nodes[k].upper - nodes[k].lower < 100]
    size = {Operation.PRODUCT: 2, Operation.QUOTIENT: 2, Operation.REMAINDER: 2}.get(kind, 1)
    if kind in (Operation.MAXIMUM, Operation.ELEMENT, Operation.TABLE):
        size = rng.randint(2, 4)
    inputs = rng.choices(narrow if kind == Operation.LOOKUP else small, k=size)
    literals, parameters = [], []
    match kind:
        case Operation.SUM:
            inputs = rng.sample(small, rng.randint(0, 3))
            for k in rng.choices(narrow, k=rng.choice([0, 0, 1, 3, 5])):
                literals.append((k, rng.choice(points)[k], rng.choice([1, 1, 1, -1, 2])))
            parameters = [rng.randint(-2, 2)]
        case Operation.MEMBER:
            parameters = [end for run in domain_of(rng.sample(range(-5, 7), 6)) for end in run]
            parameters[-1] = rng.choice([parameters[-1], 1300, 2**61])
        case Operation.LOOKUP:
            span = range(nodes[inputs[0]].lower, nodes[inputs[0]].upper + 1)
            parameters = [span[0], *(rng.randint(-3, 3) for _ in span)]
        case Operation.DIGIT:
            parameters = [rng.randint(0, 2)]
        case Operation.TABLE:
            rows = {tuple(point[k] for k in inputs) for point in rng.choices(points, k=8)}
            rows.add(tuple(rng.randint(-2, 2) for _ in inputs))
            parameters = [cell for row in sorted(rows) for cell in row]
        case Operation.SUBTOURS | Operation.STEPS:
            inputs = rng.sample(small, min(len(small), 4))
            parameters = [rng.randrange(len(inputs))] if kind == Operation.STEPS else []
    factors = [1, 1, -1, -1, 2, -3] if kind == Operation.SUM else [1]
    arguments = tuple((k, rng.choice(factors)) for k in inputs)
    return Node(kind, (), arguments, tuple(literals), tuple(parameters))
