"""The pass that finds a part's choices, definitions and groups. `finding.py` runs its steps.

Definitions are found in equalities, in gates such as the product of two binaries, and in the places
of a tour. Groups are found in rows that count a value. A part gets its network only when the
planner asks, so a model that is done in milliseconds never pays for one.
"""
