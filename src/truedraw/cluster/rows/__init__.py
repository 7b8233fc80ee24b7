"""Recognising a journal's rows in data that may have been edited since."""
