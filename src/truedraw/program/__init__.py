"""The engine's form of a model: integer rows, a target, and hidden variables."""
