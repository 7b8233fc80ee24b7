"""The feedback loop in a terminal."""

from truedraw.ui.terminal.loop import NO_FIT, converse, report
from truedraw.ui.terminal.text import say

__all__ = ["NO_FIT", "converse", "report", "say"]
