"""Split the squared error of networks that learnt from independent samples."""

from typing import NamedTuple

import numpy as np

from mlp_overlap._core.arrays import BoolArray, FloatArray


class Decomposition(NamedTuple):
    """Means over test points and classes, the scale of Keras's mean squared error.

    Against the posterior, `loss` = `noise` + `bias2` + `variance`. Against the test labels, as in
    Brad et al., eq. 6, `paper_error` = `paper_bias` + `paper_variance`: that bias holds the noise.
    """

    loss: float
    noise: float
    bias2: float
    variance: float
    paper_error: float
    paper_bias: float
    paper_variance: float


def decompose(outputs: FloatArray, posterior: FloatArray, targets: BoolArray) -> Decomposition:
    """Take two or more networks' outputs, (n_networks, n_classes, n_samples), on one sample.

    The mean of n networks still carries 1/n of their variance, which `bias2` is cleared of. That
    makes it unbiased, and so it may come out just below zero.
    """
    count, mean = len(outputs), outputs.mean(axis=0)
    scatter = _mean_square(outputs - mean)
    variance = scatter * count / (count - 1)
    noise = float((posterior * (1 - posterior)).mean(dtype=float))
    distance, paper_bias = _mean_square(mean - posterior), _mean_square(mean - targets)
    return Decomposition(
        loss=noise + distance + scatter,
        noise=noise,
        bias2=distance - variance / count,
        variance=variance,
        paper_error=paper_bias + scatter,
        paper_bias=paper_bias,
        paper_variance=scatter,
    )


def _mean_square(gaps: FloatArray) -> float:
    return float(np.square(gaps).mean(dtype=float))
