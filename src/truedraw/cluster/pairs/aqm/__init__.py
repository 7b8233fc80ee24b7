"""Query-augmented metric learning, as published."""
