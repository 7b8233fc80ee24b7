"""Exact random samples from integer linear programs."""

from truedraw._errors import InfeasibleError, LimitError, ModelError, TruedrawError
from truedraw.api.forecast import forecast
from truedraw.api.sampler import Sampler, marginals, sample
from truedraw.api.samples import Samples
from truedraw.api.totals import count, log_partition
from truedraw.check.verdict import check
from truedraw.decisions.diverse import diverse
from truedraw.decisions.lottery import lottery
from truedraw.decisions.ranges import ranges
from truedraw.model import Model, read

__all__ = [
    "InfeasibleError",
    "LimitError",
    "Model",
    "ModelError",
    "Sampler",
    "Samples",
    "TruedrawError",
    "check",
    "count",
    "diverse",
    "forecast",
    "log_partition",
    "lottery",
    "marginals",
    "ranges",
    "read",
    "sample",
]
