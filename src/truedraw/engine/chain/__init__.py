"""Markov chains whose stationary distribution is the target, for when exact draws are too slow."""
