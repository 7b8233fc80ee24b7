"""UAI evidence files: the values that were observed for some of a network's variables."""

from dataclasses import replace

from truedraw.model.core import Model
from truedraw.model.formats.tokens import error, integer


def with_evidence(model: Model, text: str) -> Model:
    """A network's model with the observed variables fixed. It is not normalised afresh."""
    lines = [line.partition("#")[0].split() for line in text.rstrip().split("\n")]
    words = [(word, at) for at, line in enumerate(lines, 1) for word in line]
    if not words:
        raise error(1, "the file is empty: write 0 for no evidence")
    # A count and its pairs are an odd number of words. The older form counts its cases first.
    filled = [line for line in lines if line]
    has_case_a_line = len(filled) > 2 and all(len(line) % 2 for line in filled)
    if has_case_a_line and filled[0] == [str(len(filled) - 1)] and max(map(len, filled)) > 1:
        raise error(words[0][1], "several cases of evidence are not supported: keep one")
    if len(words) % 2 == 0 and words[0][0] == "1":
        del words[0]
    variables = len(model.over or model.names)
    observed = integer(*words[0], "a number of observed variables", 0, variables)
    if len(words) != 1 + 2 * observed:
        raise error(
            len(lines),
            f"{observed} observed variables need {2 * observed} more numbers, and the file has "
            f"{len(words) - 1}: it is truncated, or holds several cases",
        )
    values: dict[int, int] = {}
    for variable, value in zip(words[1::2], words[2::2], strict=True):
        j = integer(*variable, "a variable", 0, variables - 1)
        k = integer(*value, f"a value of variable {j}", 0, int(model.upper[j]))
        if values.setdefault(j, k) != k:
            raise error(value[1], f"variable {j} has two different values")
    lower = model.lower.copy()
    upper = model.upper.copy()
    lower[list(values)] = upper[list(values)] = list(values.values())
    return replace(model, lower=lower, upper=upper)
