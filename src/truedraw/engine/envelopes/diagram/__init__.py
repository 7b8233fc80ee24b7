"""Compiling: sum rows exactly by dynamic programming over their partial activities."""
