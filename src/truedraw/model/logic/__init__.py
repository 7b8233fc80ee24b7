"""Logical and global constraints as linear rows, written once for every modeller.

Each helper variable has exactly one value wherever its inputs are part of a feasible point, so
helpers change no count and no chance.
"""
