"""Perturb each variable's weight, then solve with HiGHS: the usual recipe, and a biased one."""

import highspy
import numpy as np


def sample(model, n, seed):
    highs, A = highspy.Highs(), model.A
    columns = np.arange(A.shape[1])
    highs.silent()
    highs.addVars(len(columns), model.lower, model.upper)
    highs.changeColsIntegrality(len(columns), columns, model.integer.astype(np.uint8))
    highs.addRows(A.shape[0], model.row_lower, model.row_upper, A.nnz, A.indptr, A.indices, A.data)
    highs.setOptionValue("mip_heuristic_run_feasibility_jump", False)  # a fixed cost on each solve
    rng = np.random.default_rng(seed)
    for _ in range(n):
        # Logistic noise is the difference of two Gumbels: exact if the variables are independent.
        highs.changeColsCost(len(columns), columns, -rng.logistic(model.log_weight))
        highs.run()
        yield np.rint([highs.getSolution().col_value]).astype(np.int64)
