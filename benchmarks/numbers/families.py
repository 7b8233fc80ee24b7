"""Random small models whose rows pass through a point, or miss it by their last digit."""

from collections.abc import Callable
from fractions import Fraction
from math import ceil, floor
from random import Random

from benchmarks.numbers.brute_force import ExactRow, Problem

Draw = Callable[[], Fraction]


def big_m(rng: Random) -> Problem:
    """Rows that a binary switches off, with M from 10^4 to 10^14."""
    places = rng.choice([0, 0, 1, 3])
    problem = _problem(rng, _decimals(rng, places), places, continuous=rng.choice([0, 0, 1]))
    for row in problem.rows:
        switch = rng.randrange(problem.integers)
        problem.lower[switch], problem.upper[switch] = Fraction(0), Fraction(1)
        big = 10 ** rng.randint(4, 14)
        row.low, row.high = None, row.low if row.high is None else row.high
        if rng.random() < 0.5 or big * 10**places > 10**13:
            row.coefficients[switch] = Fraction(-big)
        else:
            row.coefficients[switch] = Fraction(big)
            row.high += big
    return problem


def shifted(rng: Random) -> Problem:
    """Short ranges, 10^3 to 10^14 away from 0."""
    places = rng.choice([0, 0, 1, 2])
    origin = 10 ** rng.randint(3, 14 if places == 0 else 12 - places)
    return _problem(rng, _decimals(rng, places), places, rng.choice([0, 0, 1]), origin)


def decimal(rng: Random) -> Problem:
    """Up to nine places."""
    places = rng.randint(1, 9)
    return _problem(rng, _decimals(rng, places), places)


def fractional(rng: Random) -> Problem:
    """Thirds, sevenths and elevenths beside decimals, with values up to 10^5."""

    def coefficient() -> Fraction:
        return Fraction(rng.randint(-30, 30), rng.choice([1, 2, 3, 7, 10, 11]))

    return _problem(rng, coefficient, 0, rng.choice([0, 1]), rng.choice([0, 100, 10**5]))


def continuous(rng: Random) -> Problem:
    """One to three continuous variables."""
    places = rng.randint(0, 6)
    return _problem(rng, _decimals(rng, places), places, rng.randint(1, 3))


def mixed_scales(rng: Random) -> Problem:
    """Coefficients and costs from 10^-6 to 10^7 in one row."""

    def coefficient() -> Fraction:
        return rng.randint(-9, 9) * Fraction(10) ** rng.choice([-6, -3, 0, 0, 3, 6])

    problem = _problem(rng, coefficient, 6, rng.choice([0, 0, 1]))
    problem.cost = [a * Fraction(10) ** rng.choice([-6, 0, 0, 3]) for a in problem.cost]
    return problem


def large_cost(rng: Random) -> Problem:
    """The objective is one continuous variable: a large constant, plus cents."""
    problem = _problem(rng, _decimals(rng, 0), 0)
    constant = Fraction(2 * 10 ** rng.randint(5, 12))
    for row in problem.rows:
        row.coefficients.append(Fraction(0))
    cents = [Fraction(-rng.randint(0, 3), 100) for _ in problem.cost]
    problem.rows.append(ExactRow([*cents, Fraction(1)], constant, rng.choice([constant, None])))
    problem.cost = [Fraction(0)] * len(cents) + [Fraction(1)]
    problem.lower.append(Fraction(0))
    problem.upper.append(2 * constant)
    return problem


def computed(rng: Random) -> Problem:
    """Each number is the result of a few operations on floats, as in 3 * 0.1."""

    def to_float(number: Fraction) -> float:
        factor = rng.choice([3, 7, 1.1, 0.3])
        return rng.choice(
            [float(number) / factor * factor, number.numerator * (1 / number.denominator)]
        )

    places = rng.randint(1, 4)
    problem = _problem(
        rng, _decimals(rng, places), places, rng.choice([0, 1]), rng.choice([0, 100])
    )
    problem.to_float = to_float
    return problem


def long_rows(rng: Random) -> Problem:
    """Fractions whose common denominator passes 2^53, and bounds of 12 digits."""

    def coefficient() -> Fraction:
        return Fraction(rng.randint(-9999, 9999), rng.randint(1000, 9999))

    problem = _problem(rng, coefficient, 12, rng.choice([0, 0, 1]))
    for row in problem.rows:
        row.low, row.high = (end and Fraction(f"{float(end):.12g}") for end in (row.low, row.high))
    return problem


def switched(rng: Random) -> Problem:
    """Continuous amounts that are 0, or between two limits if their binary is 1."""
    places = rng.randint(0, 3)
    problem = _problem(rng, _decimals(rng, places), places, 2)
    for switch, j in enumerate(range(problem.integers, problem.integers + 2)):
        most = Fraction(rng.choice([3, 5, 10**6, 10**10]))
        problem.lower[switch], problem.upper[switch] = Fraction(0), Fraction(1)
        problem.lower[j], problem.upper[j] = Fraction(0), most
        for limit, ends in ((Fraction(rng.randint(1, 99), 100), (0, None)), (most, (None, 0))):
            terms = [Fraction(k == j) - limit * (k == switch) for k in range(len(problem.lower))]
            problem.rows.append(ExactRow(terms, *ends))
    return problem


def past_the_limits(rng: Random) -> Problem:
    """Integers of 10^14 to 10^16, so that some models must be refused."""
    problem = _problem(rng, _decimals(rng, 0), 0, origin=rng.choice([1, 5, 12, 40]) * 10**14)
    for row in problem.rows:
        # A model must be what its floats say.
        row.low, row.high = (end and Fraction(float(end)) for end in (row.low, row.high))
    problem.upper = [Fraction(floor(high)) for high in problem.upper]
    return problem


FAMILIES = {
    family.__name__: family
    for family in (
        *(big_m, shifted, decimal, fractional, continuous, mixed_scales),
        *(large_cost, computed, long_rows, switched, past_the_limits),
    )
}


def _decimals(rng: Random, places: int) -> Draw:
    """Half are round numbers, so that points tie."""

    def coefficient() -> Fraction:
        scale = 10 ** rng.choice([min(places, 1), places])
        return Fraction(rng.randint(-9 * scale, 9 * scale), scale)

    return coefficient


def _problem(
    rng: Random, coefficient: Draw, places: int, continuous: int = 0, origin: int = 0
) -> Problem:
    integers = rng.randint(2, 5 - (continuous > 1))
    size = integers + continuous
    lower = [Fraction(rng.randint(-origin - 2, origin + 1)) for _ in range(size)]
    upper = [low + rng.randint(1, 3) for low in lower]
    if rng.random() < 0.3:
        upper[0] += Fraction(rng.randint(1, 3), 4)
    point = [rng.randint(ceil(low), floor(high)) for low, high in zip(lower, upper, strict=True)]
    step = Fraction(1, 10**places)

    rows = []
    for _ in range(rng.randint(1, 3)):
        terms = [coefficient() if rng.random() < 0.8 else Fraction(0) for _ in range(size)]
        total = sum(a * x for a, x in zip(terms, point, strict=True))
        total += step * rng.choice([0, 0, 0, 1, -1])
        ends = [(None, total), (total, None), (total, total), (total, total + rng.randint(1, 9))]
        rows.append(ExactRow(terms, *rng.choices(ends, [3, 3, 1, 2])[0]))
    cost = [coefficient() if rng.random() < 0.5 else Fraction(rng.randint(-2, 2)) for _ in lower]
    return Problem(rows, lower, upper, integers, cost, bounds_as_rows=rng.random() < 0.2)
