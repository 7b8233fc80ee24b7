"""Split variables into parts that no row joins, which can be sampled apart.

The parts are the connected components of the matrix, except that tiny components may be put
together in a *bundle*, which counts as one part.
"""

import numpy as np

from truedraw._core import kernels
from truedraw.model import Floats, Ints
from truedraw.program.inequalities import Matrix

_MAX_TINY_LOG2_VOLUME = 12  # a search covers 2^12 points in well under a millisecond
_MIN_BUNDLED = 8  # with fewer tiny components than this, none is bundled
_BUNDLE_VARIABLES = 4096  # the exact count of a part takes time that grows with its square
# Components have labels from 0 to n − 1, so the other parts take negative ones.
_NO_ROW_LABEL = -1
_FIRST_BUNDLE_LABEL = -2


def components(A: Matrix, upper: Floats | None = None) -> list[tuple[Ints, Ints]]:
    """The variables and the rows of each part. Variables in no row form one part together.

    Given the bounds 0 ≤ x ≤ `upper`, many tiny components are bundled too, since planning each by
    itself would cost more than compiling them all.
    """
    m, n = A.shape
    label = kernels.component_labels(A.indptr.astype(np.int64), A.indices.astype(np.int32), n)
    has_row = np.bincount(A.indices, minlength=n) > 0
    if upper is not None:
        log2_volumes = np.bincount(label, np.log2(1 + upper), n)
        tiny = has_row & (log2_volumes[label] <= _MAX_TINY_LOG2_VOLUME)
        sizes = np.bincount(label[tiny], minlength=n)
        if np.count_nonzero(sizes) >= _MIN_BUNDLED:
            # Consecutive components share a bundle, until it has about _BUNDLE_VARIABLES.
            bundle = sizes.cumsum()[label[tiny]] // _BUNDLE_VARIABLES
            label[tiny] = _FIRST_BUNDLE_LABEL - bundle
    label[~has_row] = _NO_ROW_LABEL
    row_label = n + np.arange(m)  # a row with no terms is a part by itself
    has_terms = np.diff(A.indptr) > 0
    first_variables = A.indices[A.indptr[:-1][has_terms]]
    row_label[has_terms] = label[first_variables]
    # Group the variables (nodes 0 to n − 1) and the rows (nodes from n) by label.
    labels = np.concatenate([label, row_label])
    order = np.argsort(labels, kind="stable")
    parts = np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)
    return [(nodes[nodes < n], nodes[nodes >= n] - n) for nodes in parts if len(nodes)]
