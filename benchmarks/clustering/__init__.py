"""Answers needed to cluster, beside peers."""
