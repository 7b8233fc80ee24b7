"""The loop for a person who judges a cluster from a few of its rows."""
