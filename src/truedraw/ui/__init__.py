"""The command line, the notebook widget and plots: the ways to put truedraw before a person."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from truedraw.data.items import load_items
    from truedraw.ui.plots import plot_clustering, plot_comembership, plot_progress
    from truedraw.ui.widget import ClusterWidget

__all__ = ["ClusterWidget", "load_items", "plot_clustering", "plot_comembership", "plot_progress"]


def __getattr__(name: str) -> Any:
    """Imported on first use: they need extras, and the command line must start fast."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = {"ClusterWidget": "ui.widget", "load_items": "data.items"}.get(name, "ui.plots")
    return getattr(importlib.import_module(f"truedraw.{module}"), name)
