"""The columns of a table as a matrix of features."""
