"""Find a user's own variables for the places in a tour, which the tour determines.

Such are the order variables of Miller, Tucker and Zemlin's formulation. Say that each of m stops
has a place out of m, and a choice of what comes next. Every option but the end forces another
stop's place to be greater, and no two stops take the same option. Then there is no cycle, one stop
at most takes the end, and so all lie on one path, in the order of their places.

An *option* is a choice with one of its values. A row's form has `linear` terms in other variables,
and `tables` with the coefficient of each option.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from truedraw.model.definitions import Operation
from truedraw.presolve.structure.forms import INT_INFINITY, Bounded, Call, Form, scaled

Option = tuple[int, int]  # a choice, and one of its values
Precedences = dict[Option, tuple[int, int]]  # the earlier and the later place, if it is taken


def place_rules(
    rows: Sequence[Bounded],
    counting_rows: Sequence[Bounded],
    values: Mapping[int, Sequence[int]],
    widths: Mapping[int, int],
) -> Iterator[tuple[int, Call]]:
    """Each variable that is a place in a tour, with the rule that computes it from the choices.

    `counting_rows` are those that count choices' values, and `values` has the values of the one-hot
    choices. Any other variable runs from 0 to its width less 1.
    """
    forward = _precedences(rows)
    if not forward:
        return
    import networkx as nx  # slow to import

    exclusive = defaultdict(set)  # by option, its rows that allow at most one of their options
    for at, row in enumerate(counting_rows):
        options = [(v, *entry) for v, table in row.form.tables.items() for entry in table.items()]
        # No variable is negative, so only a negative term could make room for a second option.
        has_room = row.high - row.form.constant > 1 or any(a < 0 for a in row.form.linear.values())
        if not has_room and all(a == 1 for _, _, a in options):
            for choice, value, _ in options:
                exclusive[choice, value].add(at)
    for places in nx.connected_components(nx.Graph(list(forward.values()))):
        size = len(places)
        if any(place in values or widths[place] != size for place in places):
            continue
        arcs = {option: pair for option, pair in forward.items() if pair[0] in places}
        # A choice may be of the stop that comes next, and then place = size − steps to the end.
        # Or it is of the stop that came before, and then place = steps − 1.
        if steps := _steps_to_end(arcs, values, exclusive):
            yield from (
                (place, scaled(call, factor=-1, constant=size)) for place, call in steps.items()
            )
            continue
        reversed_arcs = {option: (head, tail) for option, (tail, head) in arcs.items()}
        if steps := _steps_to_end(reversed_arcs, values, exclusive):
            yield from (
                (place, scaled(call, factor=1, constant=-1)) for place, call in steps.items()
            )


def _precedences(rows: Sequence[Bounded]) -> Precedences:
    """The options that force one variable below another, by a big-M row on their difference."""
    found: Precedences = {}
    for row in rows:
        form = row.form
        if len(form.tables) != 1 or sorted(form.linear.values()) != [-1, 1]:
            continue
        minus, plus = sorted(form.linear, key=form.linear.__getitem__)
        ((choice, table),) = form.tables.items()
        for value, a in table.items():
            if row.low > -INT_INFINITY and row.low - form.constant - a >= 1:
                found[choice, value] = minus, plus
            elif row.high < INT_INFINITY and row.high - form.constant - a <= -1:
                found[choice, value] = plus, minus
    return found


def _steps_to_end(
    arcs: Precedences, values: Mapping[int, Sequence[int]], exclusive: Mapping[Option, set[int]]
) -> dict[int, Call]:
    """For each place, a call that counts the steps from its stop to the end.

    Empty unless the arcs are sure to make one path.
    """
    owners = {(tail, choice) for (choice, _), (tail, _) in arcs.items()}
    choice_of = dict(sorted(owners))
    places = {place for pair in arcs.values() for place in pair}
    # Places and choices must correspond one to one.
    if not len(places) == len(owners) == len(choice_of) == len(set(choice_of.values())):
        return {}
    stop_of = {place: stop for stop, place in enumerate(choice_of, 1)}  # the end is stop 0
    successors = [Form(constant=1)]  # the end must lead to another stop, or STEPS would skip it
    options_into = defaultdict(list)
    for choice in choice_of.values():
        table = {v: stop_of[arcs[choice, v][1]] for v in values[choice] if (choice, v) in arcs}
        successors.append(Form(tables={choice: table}))
        for value in values[choice]:
            options_into[table.get(value, 0)].append((choice, value))
    # Some row must keep any two stops from having the same successor.
    for options in options_into.values():
        if len(options) > 1 and not set.intersection(*(exclusive[option] for option in options)):
            return {}
    return {
        place: Call(Operation.STEPS, successors, parameters=[stop])
        for place, stop in stop_of.items()
    }
