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
    """The network's model with the observed variables fixed. Its weights are not renormalised."""
    text = text.rstrip()
    words = [
        (word, line_number)
        for line_number, line in enumerate(pieces.lines(text, limits), 1)
        for word in pieces.words(line.partition("#")[0], limits)
    ]
    if not words:
        raise error(1, "the file is empty: write 0 for no evidence")
    # A count and its pairs are an odd number of words. The older form counts its cases first.
    words_per_line = list(Counter(line_number for _, line_number in limits.checked(words)).values())
    has_one_case_per_line = len(words_per_line) > 2 and all(length % 2 for length in words_per_line)
    starts_with_case_count = words_per_line[0] == 1 and words[0][0] == str(len(words_per_line) - 1)
    if has_one_case_per_line and starts_with_case_count and max(words_per_line) > 1:
        raise error(words[0][1], "several cases of evidence are not supported: keep one")
    if len(words) % 2 == 0 and words[0][0] == "1":
        del words[0]  # the older form, with one case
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
