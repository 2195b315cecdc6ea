"""Weighted least squares on ever fewer predictors."""

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from mlp_overlap._core.arrays import FloatArray, IntArray

# Of the mean variance. It lets predictors be constant or duplicated, and keeps coefficients
# small enough for single precision.
_RIDGE = 1e-7
_CHUNK_ROWS = 4_096


class NestedFits:
    """Regress `targets` (n_targets, n_samples) on `predictors` (n_predictors, n_samples).

    `order` lists the predictors from the last that backward elimination would drop to the first.
    The samples are read once: every fit comes from their weighted covariances.
    """

    def __init__(self, predictors: FloatArray, targets: FloatArray, weights: FloatArray) -> None:
        count = len(predictors)
        means, moments = _moments(predictors, targets, weights)
        gram, cross = moments[:, :count], moments[:, count:]
        gram += (_RIDGE * gram.diagonal().mean() + 1e-30) * np.eye(count)
        self.order = elimination_order(gram, cross)
        self._means, self._target_means = means[self.order], means[count:]
        # The leading block of a Cholesky factor is the factor of the leading block.
        self._factor = cholesky(gram[np.ix_(self.order, self.order)], lower=True)
        self._projections = solve_triangular(self._factor, cross[self.order], lower=True)

    def fit(self, count: int) -> tuple[FloatArray, FloatArray]:
        """Return the slopes (count, n_targets) on `order[:count]`, and the intercepts."""
        slopes = solve_triangular(self._factor[:count, :count].T, self._projections[:count])
        return slopes, self._target_means - self._means[:count] @ slopes


def elimination_order(gram: FloatArray, cross: FloatArray) -> IntArray:
    """Drop the predictor that is missed least, refit, and repeat. Return the last dropped first.

    `gram` is the predictors' covariance, and `cross` (n_predictors, n_targets) theirs with the
    targets. Dropping j adds |slopes_j|² / inverse_jj to the squared error.
    """
    inverse = np.linalg.inv(gram)
    slopes = inverse @ cross
    order = np.arange(len(gram))
    for last in range(len(gram) - 1, 0, -1):
        drop = int(np.argmin((slopes**2).sum(axis=1) / inverse.diagonal()))
        for array in (order, slopes, inverse, inverse.T):
            array[[drop, last]] = array[[last, drop]]
        shares = inverse[:last, last, None] / inverse[last, last]
        slopes = slopes[:last] - shares * slopes[last]
        inverse = inverse[:last, :last] - shares * inverse[last, :last]
    return order


def _moments(
    predictors: FloatArray, targets: FloatArray, weights: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Return the weighted means of predictors and targets, and the predictors' covariances."""
    shares = weights / weights.sum(dtype=float)
    chunks = [slice(start, start + _CHUNK_ROWS) for start in range(0, len(shares), _CHUNK_ROWS)]

    def rows(chunk: slice) -> FloatArray:
        return np.vstack([predictors[:, chunk], targets[:, chunk]], dtype=float)

    means = np.sum([rows(chunk) @ shares[chunk] for chunk in chunks], axis=0)
    moments = np.zeros((len(means), len(means)))
    for chunk in chunks:
        scaled = (rows(chunk) - means[:, None]) * np.sqrt(shares[chunk])
        moments += scaled @ scaled.T
    return means, moments[: len(predictors)]
