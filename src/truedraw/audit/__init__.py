"""Compare a generator's output with the real data that it learned from."""
