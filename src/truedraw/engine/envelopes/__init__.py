"""Envelopes: measures that lie above the target and are easy to draw from."""
