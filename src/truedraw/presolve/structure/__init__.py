"""The pass that finds a part's choices, definitions and groups. `finding.py` runs its steps."""
