"""Other people's example models: `capture` saves them from their scripts, and `run` tries them."""
