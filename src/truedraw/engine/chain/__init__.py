"""Markov chains whose stationary distribution is the target, for when exact draws are too slow.

Moves that keep every row true differ from model to model, so a chain lets rows break, at a penalty
that is zero on feasible points. A chain on rows changes one variable by a step of log-uniform size,
usually so as to mend a broken row, and accepts by the Metropolis-Hastings rule. Determined
variables are computed, and never moved.

A point is recorded at every t-th step that ends feasible. Rejected moves count as steps, since
recording each return to feasibility would favour the points that are easy to enter.

Two words recur. To *mend* a point is to make it feasible by nearby changes. Chains have *settled*
once they agree, and a search for missed modes has found none.
"""
