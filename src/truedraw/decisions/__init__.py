"""Answers that choose solutions, and draw none: different plans, ranges and lotteries."""
