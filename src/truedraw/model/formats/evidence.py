"""UAI evidence files: the values that were observed for some of a network's variables.

The older form, which starts with a number of cases, is read if it has one case.
"""

from collections import Counter
from dataclasses import replace

from truedraw._limits import UNLIMITED, Limits
from truedraw.model.core import Model
from truedraw.model.formats import pieces
from truedraw.model.formats.tokens import error, integer


def with_evidence(model: Model, text: str, limits: Limits = UNLIMITED) -> Model:
    """A network's model with the observed variables fixed. It is not normalised afresh."""
    text = text.rstrip()
    words = [
        (word, at)
        for at, line in enumerate(pieces.lines(text, limits), 1)
        for word in pieces.words(line.partition("#")[0], limits)
    ]
    if not words:
        raise error(1, "the file is empty: write 0 for no evidence")
    # A count and its pairs are an odd number of words. The older form counts its cases first.
    lengths = list(Counter(at for _, at in limits.checked(words)).values())  # of the filled lines
    has_case_a_line = len(lengths) > 2 and all(length % 2 for length in lengths)
    counts_cases = lengths[0] == 1 and words[0][0] == str(len(lengths) - 1)
    if has_case_a_line and counts_cases and max(lengths) > 1:
        raise error(words[0][1], "several cases of evidence are not supported: keep one")
    if len(words) % 2 == 0 and words[0][0] == "1":
        del words[0]
    variables = len(model.over or model.names)
    observed = integer(*words[0], "a number of observed variables", 0, variables)
    if len(words) != 1 + 2 * observed:
        raise error(
            text.count("\n") + 1,
            f"{observed} observed variables need {2 * observed} more numbers, and the file has "
            f"{len(words) - 1}: it is truncated, or holds several cases",
        )
    values: dict[int, int] = {}
    for variable, value in limits.checked(zip(words[1::2], words[2::2], strict=True)):
        j = integer(*variable, "a variable", 0, variables - 1)
        k = integer(*value, f"a value of variable {j}", 0, int(model.upper[j]))
        if values.setdefault(j, k) != k:
            raise error(value[1], f"variable {j} has two different values")
    lower = model.lower.copy()
    upper = model.upper.copy()
    lower[list(values)] = upper[list(values)] = list(values.values())
    return replace(model, lower=lower, upper=upper)
