"""`truedraw cluster --simulate`: a column of labels answers in place of a person."""

import itertools
from collections.abc import Sequence

from sklearn.metrics import adjusted_rand_score
from tqdm import tqdm

from truedraw._errors import ModelError
from truedraw.cluster import Different, InteractiveClustering, NoFitError, Same, SimulatedUser
from truedraw.cluster.users import SimulatedPerson
from truedraw.ui.terminal import NO_FIT, say

_MAX_ANSWERS = 100  # where a simulation would otherwise ask about every row or pair


def simulate(
    run: InteractiveClustering, truth: Sequence[str], pairs: bool, limit: int | None, seed: int
) -> None:
    """Answer up to `limit` questions from the labels `truth`, and print the agreement with them.

    With a tolerance, the simulated person sees only a few rows of each cluster.
    """
    exact_user = SimulatedUser(truth, seed=seed)
    skimming_user = SimulatedPerson(truth, seed=seed)
    if limit is None and (pairs or run.tolerance):
        limit = _MAX_ANSWERS
    questions = itertools.count() if limit is None else range(limit)
    for _ in tqdm(questions, "Simulating", unit=" answers", delay=1, leave=False, disable=None):
        if pairs and (pair := run.ask_pair()):
            run.tell((Same if truth[pair[0]] == truth[pair[1]] else Different)(*pair))
        elif pairs or run.done:
            break
        else:
            try:
                run.tell(skimming_user.answer(run) if run.tolerance else exact_user(run.ask()))
            except NoFitError:
                raise ModelError(f"{NO_FIT}: --concepts neighbors allows any") from None
    say(f"Adjusted Rand index against the labels: {adjusted_rand_score(truth, run.labels_):.3f}")
