"""Pair questions as a scikit-learn estimator, with checks of wrong answers."""
