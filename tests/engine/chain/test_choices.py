"""Each move of the chains on choices, under fixed penalties, against enumeration."""

import itertools
import random
from dataclasses import replace

import numpy as np
import pytest
from exact import FITS, p_value
from forced import solutions
from networks import choice, value_of
from structured import STRUCTURED, truth_of, weighted
from ways import LIMITS
from whole import Whole

import truedraw as td
from truedraw._core import kernels
from truedraw.engine.chain import choices
from truedraw.engine.chain.penalties import Penalties
from truedraw.engine.chain.protocol import Change
from truedraw.model import as_model
from truedraw.model.definitions import Operation
from truedraw.program.network import Network, Node


def circuit(optional=(), missing=()):
    cp_model = pytest.importorskip("ortools.sat.python.cp_model")
    model = cp_model.CpModel()
    pairs = [*itertools.permutations(range(5), 2), *((stop, stop) for stop in optional)]
    model.add_circuit([(*p, model.new_bool_var(f"{p}")) for p in pairs if p not in missing])
    return as_model(model)


def arithmetic():
    """A move reaches the constraints through several levels of nodes."""
    cp = pytest.importorskip("cpmpy")
    x, y, z = cp.intvar(-2, 3, shape=3, name="x")
    return as_model(cp.Model(abs(x * y - z) % 4 == 1, cp.max([x, y]) != z))


MODELS = STRUCTURED | {
    "circuit": circuit,
    "optional stops": lambda: circuit(optional=[1, 3]),
    "all stops optional": lambda: circuit(optional=range(5)),
    "one-way streets": lambda: circuit(missing=[(0, 1), (2, 3), (4, 2)]),
    "arithmetic": arithmetic,
}


def with_weights(model, scale):
    is_own = [name not in model.helpers for name in model.names]
    return replace(model, log_weight=weighted(model, scale).log_weight * is_own)


def fit(model, n=3000, spacing=60):
    whole, rng = Whole(model), np.random.default_rng(0)
    moves = choices.ChoiceMoves(whole.planner.structure.network(LIMITS), whole.planner.target.c)
    start = moves.find_feasible(1e7, rng, LIMITS).point
    points, _ = moves.chain(Penalties.linear(1.5, 4), start, rng).watch(spacing, spacing, n, 10**10)
    assert len(points) == n
    own = len(model.names) - len(model.helpers)
    truth = {point[:own]: weight for point, weight in truth_of(model).items()}
    return p_value(whole.values(moves.originals(points.T))[:, :own], truth)


@pytest.fixture
def exchanges(monkeypatch):
    """The share of changes, `is_sequence` and `is_circuit`, of each that the kernel is given."""
    seen, exchange = [], kernels.Exchange

    def recorded(group, *settings):
        seen.append(settings)
        return exchange(group, *settings)

    monkeypatch.setattr(kernels, "Exchange", recorded)
    return seen


@pytest.mark.parametrize("scale", [0, 0.25])
@pytest.mark.parametrize("name", MODELS)
def test_the_chain_follows_the_target(name, scale, exchanges):
    assert fit(with_weights(MODELS[name](), scale), spacing=250) > FITS
    changes, is_sequence, is_circuit = exchanges[0]
    if name in ("sequence", "teams", "all stops optional"):
        assert changes == 0
    assert is_sequence or name != "sequence"
    assert is_circuit == (name not in STRUCTURED and name != "arithmetic")


@pytest.mark.parametrize("changes", [0, 0.5, 1])
@pytest.mark.parametrize(("is_sequence", "is_circuit"), [(0, 0), (1, 0), (0, 1)])
def test_each_mix_of_moves_is_right_on_any_permutation(
    changes, is_sequence, is_circuit, monkeypatch
):
    """With changes, stretches and paths are also rearranged while some value is repeated."""
    exchange = kernels.Exchange
    settings = changes, bool(is_sequence), bool(is_circuit)
    monkeypatch.setattr(kernels, "Exchange", lambda group, *_: exchange(group, *settings))
    assert fit(weighted(STRUCTURED["sequence"](), 0.4), spacing=400 if changes == 1 else 100) > FITS


@pytest.mark.parametrize("name", ["spare_values", "uneven_strata"])
def test_a_loose_group_that_only_exchanges_is_noticed(name, monkeypatch):
    monkeypatch.setattr(choices, "_CHANGES_IF_LOOSE", 0.0)
    assert fit(STRUCTURED[name]()) < 1e-20


def compared_differences(rng):
    """Differences that are only compared with one value, which the kernel never computes in a move.

    One side may be computed itself, and an exchange changes both sides at once.
    """
    nodes = [choice(range(4))] * 3
    nodes.append(Node(Operation.MAXIMUM, ((0, 3),), ((0, 1), (1, 1))))
    literals = []
    for a, b in itertools.combinations(range(4), 2):
        sign, shift = rng.choice([1, -1]), rng.randint(-2, 2)
        literals.append((len(nodes), shift + rng.randint(-2, 2), rng.choice([1, 1, -1, 2])))
        span = ((shift - 3, shift + 3),)
        nodes.append(Node(Operation.SUM, span, ((a, sign), (b, -sign)), (), (shift,)))
    nodes.append(Node(Operation.SUM, ((0, 1),), (), tuple(literals), (0,), True))
    nodes.append(Node(Operation.SUM, ((-3, 6),), (), tuple(literals[::2]), (0,)))
    return Network(nodes, range(len(nodes)), shown=range(len(nodes)))


@pytest.mark.parametrize("seed", range(8))
def test_differences_that_are_only_compared(seed):
    network, rng = compared_differences(random.Random(seed)), np.random.default_rng(seed)
    truth = {}
    for values in map(list, itertools.product(range(4), repeat=3)):
        for node in network.nodes[3:]:
            values.append(value_of(node, values))
        if values[-2] in (0, 1):
            truth[tuple(values)] = 0.7 * values[-1]
    moves = choices.ChoiceMoves(network, 0.7 * np.eye(len(network.nodes))[-1])
    chain = moves.chain(Penalties.linear(1.5, 4), moves.draw_base(rng), rng)
    points, _ = chain.watch(60, 60, 3000, 10**10)
    assert len(points) == 3000
    assert p_value(points + [node.lower for node in network.nodes], truth) > FITS


@pytest.mark.parametrize("name", ["spare_values", "tour", "one-way streets", "arithmetic"])
def test_a_change_is_mended_unless_no_point_has_it(name):
    whole, rng = Whole(MODELS[name]()), np.random.default_rng(0)
    network = whole.planner.structure.network(LIMITS)
    moves = choices.ChoiceMoves(network, whole.planner.target.c)
    points = moves.from_originals(np.array(solutions(network), dtype=float).T).T.astype(np.int64)
    for point, variable, direction in itertools.product(points[::5], moves.switches, (1, -1)):
        change = Change(variable, point[variable], direction)
        changed = points[(points[:, variable] - point[variable]) * direction > 0]
        if len(changed):
            assert moves.mend(point, change, 1e9, rng, LIMITS).point.tolist() in changed.tolist()
        else:
            with pytest.raises(td.InfeasibleError):
                moves.mend(point, change, 1e9, rng, LIMITS)


def test_a_move_that_misjudges_its_gain_is_noticed(monkeypatch):
    around = kernels.Neighbourhood

    def halved(network, exchanges, weights, *rest):
        return around(network, exchanges, weights / 2, *rest)

    monkeypatch.setattr(kernels, "Neighbourhood", halved)
    assert fit(weighted(STRUCTURED["different"](), 1.5)) < 1e-20


@pytest.mark.parametrize("keywords", [{}, {"within": 3}, {"over": ["x0", "x1", "y0"]}])
def test_chains_on_choices_in_several_parts(keywords):
    cp = pytest.importorskip("cpmpy")
    x = [cp.intvar(0, 3, name=f"x{k}") for k in range(4)]
    y = [cp.intvar(0, 3, name=f"y{k}") for k in range(2)]
    model = cp.Model(cp.AllDifferent(x), abs(x[0] - x[3]) != 2, y[0] * y[1] % 3 == 1)
    model.minimize(x[0] + 2 * x[1] + y[0])
    points = {
        (*order, a, b): order[0] + 2 * order[1] + a
        for order in itertools.permutations(range(4))
        for a, b in itertools.product(range(4), repeat=2)
        if abs(order[0] - order[3]) != 2 and a * b % 3 == 1
    }
    most = min(points.values()) + keywords.get("within", np.inf)
    shown = [0, 1, 4] if "over" in keywords else range(6)
    truth = {tuple(p[k] for k in shown): -0.3 * cost for p, cost in points.items() if cost <= most}
    samples = td.sample(model, 1000, beta=0.3, method="chain", exact=False, seed=0, **keywords)
    variables = [[*x, *y][k] for k in shown]
    assert p_value([sample[variables] for sample in samples], truth) > FITS
