"""Clustering from a person's feedback, on exact posterior draws."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from truedraw.cluster.answers import (
    Accept,
    Different,
    Label,
    Merge,
    Move,
    Name,
    Question,
    Same,
    Split,
    Unsure,
)
from truedraw.cluster.concepts.boxes import Boxes
from truedraw.cluster.concepts.halfspaces import Halfspaces
from truedraw.cluster.concepts.neighbors import Neighbors
from truedraw.cluster.concepts.protocol import Encoding
from truedraw.cluster.concepts.subsets import Subsets
from truedraw.cluster.errors import ConflictError, NoFitError
from truedraw.cluster.run import InteractiveClustering
from truedraw.cluster.users import SimulatedPerson, SimulatedUser

if TYPE_CHECKING:
    from truedraw.audit.report import Audit, audit
    from truedraw.cluster.pairs.estimator import ActiveClustering

__all__ = [
    "Accept",
    "ActiveClustering",
    "Audit",
    "Boxes",
    "ConflictError",
    "Different",
    "Encoding",
    "Halfspaces",
    "InteractiveClustering",
    "Label",
    "Merge",
    "Move",
    "Name",
    "Neighbors",
    "NoFitError",
    "Question",
    "Same",
    "SimulatedPerson",
    "SimulatedUser",
    "Split",
    "Subsets",
    "Unsure",
    "audit",
]

# Imported on first use: scikit-learn is slow to import, and the audit itself imports this package.
_LAZY_MODULES = {
    "ActiveClustering": "truedraw.cluster.pairs.estimator",
    "Audit": "truedraw.audit.report",
    "audit": "truedraw.audit.report",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY_MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_LAZY_MODULES[name]), name)
