"""The means of a distribution: exact where a part compiles, and with intervals elsewhere."""

from collections.abc import Callable
from typing import Any

import numpy as np

from truedraw._errors import ModelError
from truedraw._limits import Limits
from truedraw.api.distribution import Distribution
from truedraw.api.samples import Samples


def exact_or_sampled(
    distribution: Distribution, draw: Callable[[], Samples], confidence: float, limits: Limits
) -> Any:
    """The frame of `Samples.marginals`. `draw` is called only if some mean is not exact."""
    import pandas as pd

    if not 0 < confidence < 1:
        raise ModelError(f"confidence must be between 0 and 1, not {confidence!r}")
    with distribution.explaining_infeasibility(limits):
        means = distribution.means(distribution.presolved.columns, limits, keep_tiny=True)
        frame = pd.DataFrame(
            {"mean": means, "low": means, "high": means}, index=list(distribution.names)
        )
        return frame.fillna(draw().marginals(confidence)) if np.isnan(means).any() else frame
