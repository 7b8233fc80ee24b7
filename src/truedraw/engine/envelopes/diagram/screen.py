"""Drop a draw as soon as it breaks a forgotten row, before its other variables are drawn."""

from collections import defaultdict

import numpy as np

from truedraw.engine.envelopes.diagram.build import Join, Leaf
from truedraw.engine.envelopes.diagram.states import Fields, Words
from truedraw.program.inequalities import Inequalities


class Screen:
    """Packed counters of the slack used up. A guard bit comes on when a row has none left."""

    def __init__(self, nodes: list[Leaf | Join], rows: Inequalities) -> None:
        columns = rows.transposed
        ends, entries = columns.indptr.tolist(), columns.indices.tolist()
        coefficients = columns.data.astype(np.int64).tolist()
        slack, spans = rows.h.astype(np.int64).tolist(), [0] * len(rows)
        uses: dict[int, dict[int, list[int]]] = defaultdict(dict)
        for k, node in enumerate(nodes):
            if isinstance(node, Leaf):
                terms = uses[k]
                for j, values in zip(node.variables, node.values.tolist(), strict=True):
                    for e in range(ends[j], ends[j + 1]):
                        before = terms.get(entries[e], [0] * len(values))
                        terms[entries[e]] = [
                            b + coefficients[e] * x for b, x in zip(before, values, strict=True)
                        ]
                for row, used in terms.items():
                    least = min(used)
                    terms[row] = [amount - least for amount in used]
                    slack[row] -= least
                    spans[row] += max(used) - least

        fields, start, guards, position = Fields(), 0, 0, []
        for room, span in zip(slack, spans, strict=True):
            position.append(fields.take(span.bit_length()))
            guard = 1 << span.bit_length() + position[-1]
            start += guard - (max(-1, min(room, span)) + 1 << position[-1])
            guards += guard
        self.start: Words = fields.pack([start])
        self.guards: Words = fields.pack([guards])[:, 0]
        # For each leaf, the words that it touches, and what each of its states adds to them.
        self.steps: dict[int, list[tuple[int, Words]]] = {}
        for k, terms in uses.items():
            shifted = ([amount << position[row] for amount in used] for row, used in terms.items())
            if terms:
                packed = fields.pack([sum(state) for state in zip(*shifted, strict=True)])
                self.steps[k] = [(int(w), packed[w].copy()) for w in np.flatnonzero(packed.any(1))]
