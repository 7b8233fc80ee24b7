"""The ways to tighten an envelope, behind one protocol."""
