"""The published algorithms, for comparison and study. They are not part of the public API.

Each stops with `LimitError` or `NoFitError` when it can make no progress. The explicit ones take 64
rows and 100,000 clusterings, and the sampled one 10⁹ draws × rows a round.
"""
