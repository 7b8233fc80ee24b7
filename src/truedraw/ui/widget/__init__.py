"""The feedback loop in a notebook."""

from truedraw.ui.widget.widget import ClusterWidget

__all__ = ["ClusterWidget"]
