"""The feedback loop in a terminal."""

from truedraw.ui.terminal.loop import NO_FIT, converse, report
from truedraw.ui.terminal.text import say

# A person judges a cluster from five to eight of its rows, and overlooks one or two of them.
TOLERANCE = 0.25

__all__ = ["NO_FIT", "TOLERANCE", "converse", "report", "say"]
