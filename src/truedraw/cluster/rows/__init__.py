"""Knowing a journal's rows again, in data that may have been edited since."""
