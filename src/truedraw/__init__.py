"""Exact random samples from integer linear programs."""

from truedraw._errors import InfeasibleError, LimitError, ModelError, TruedrawError
from truedraw.api.forecast import forecast
from truedraw.api.sampler import Sampler, marginals, sample
from truedraw.api.samples import Samples
from truedraw.api.totals import count, log_partition
from truedraw.check.verdict import check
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
    "forecast",
    "log_partition",
    "marginals",
    "read",
    "sample",
]
