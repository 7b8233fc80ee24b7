"""Compare two tables column by column."""
