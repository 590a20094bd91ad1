"""Ridge regression over sparse and dense features, for many targets at once."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

from onrecord.assessors.local.features import BUCKETS, Rows
from onrecord.assessors.local.models import Floats

FOLDS = 5


class Ridge:
    """Each row belongs to an example, and predictions for it never come from that example."""

    def __init__(self, rows: Rows, examples: NDArray[np.integer[Any]]) -> None:
        ends = np.cumsum([0, *map(len, rows.bags)])
        values = np.concatenate([rows.values(bag) for bag in rows.bags])
        columns = np.concatenate(rows.bags)
        self._sparse = sparse.csr_array((values, columns, ends), (len(rows.bags), BUCKETS))
        self._dense = rows.dense.astype(np.float32)
        self._folds = examples % FOLDS

    def fit(self, targets: Floats, known: NDArray[np.bool_], penalty: float = 1) -> Floats:
        """A row of weights for each column of targets, from the rows where that one is known."""
        shape, mask = targets.shape, known.astype(np.float32)

        def product(flat: Floats) -> Floats:
            dual = flat.reshape(shape).astype(np.float32)
            return (mask * self._predict(self._weights(mask * dual)) + penalty * dual).ravel()

        system = LinearOperator((targets.size, targets.size), product, dtype=np.float32)
        dual, _ = cg(system, (mask * targets).astype(np.float32).ravel(), rtol=3e-3, maxiter=300)
        return self._weights(mask * dual.reshape(shape)).T

    def held_out(self, targets: Floats, known: NDArray[np.bool_], penalty: float = 1) -> Floats:
        predictions = np.zeros(targets.shape)
        for fold in np.unique(self._folds):
            out = self._folds == fold
            weights = self.fit(targets, known & ~out[:, None], penalty)
            predictions[out] = self._predict(weights.T)[out]
        return predictions

    def _weights(self, dual: Floats) -> Floats:
        return np.vstack([self._sparse.T @ dual, self._dense.T @ dual])

    def _predict(self, weights: Floats) -> Floats:
        return np.asarray(self._sparse @ weights[:BUCKETS] + self._dense @ weights[BUCKETS:])
