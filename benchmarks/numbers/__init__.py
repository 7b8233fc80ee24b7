"""Checks that the numbers of a model are read and used exactly."""
