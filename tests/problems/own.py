"""Problems as a user would write them."""

import numpy as np
from scipy.stats import multivariate_normal

from mlp_overlap.problems import Problem


class Two(Problem):
    """Two Gaussians of different spreads, with priors in a plain list."""

    priors, n_features = [0.7, 0.3], 2
    means, sigmas = np.array([[0.0, 0.0], [1.0, 1.0]]), np.array([0.6, 0.9])

    def draw(self, n_samples, rng):
        y = rng.choice(2, n_samples, p=[0.7, 0.3])
        return Two.means[y] + Two.sigmas[y, None] * rng.normal(size=(n_samples, 2)), y

    def log_density(self, x):
        pairs = zip(self.means, self.sigmas, strict=True)
        return np.stack([multivariate_normal(m, s**2).logpdf(x) for m, s in pairs], axis=1)


class Boxes(Problem):
    """Uniform on [0, 2] and on [1, 3], so the Bayes error is 1/4. It returns lists and booleans."""

    priors, n_features = (0.5, 0.5), 1

    def draw(self, n_samples, rng):
        y = rng.random(n_samples) < 0.5
        return (y[:, None] + 2 * rng.random((n_samples, 1))).tolist(), y

    def log_density(self, x):
        return np.log(0.5 * (np.abs(x - [1, 2]) <= 1))
