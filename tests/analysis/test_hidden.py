"""Planted layers give the known answers."""

import numpy as np
import pytest
from scipy.linalg import hadamard

from mlp_overlap.analysis import hidden
from mlp_overlap.analysis.hidden import KINDS, LayerStatistics

pytestmark = pytest.mark.filterwarnings("error")

TANH = hidden.BOUNDS["tanh"]
SIGNS = hadamard(256)[1:].astype(float)  # Rows of mean 0 and variance 1, exactly uncorrelated.
RAMP = np.linspace(-1, 1, 256)


def kinds_of(units, bounds):
    return [KINDS[kind] for kind in hidden.kinds(np.array(units, float), bounds)]


def test_covariance_and_correlations_are_numpys():
    units = np.tanh(np.random.default_rng(0).normal(1, 1, (6, 6)) @ SIGNS[:6])
    layer = LayerStatistics.of(units, TANH)
    np.testing.assert_allclose(hidden.covariance(units), np.cov(units, bias=True), atol=1e-12)
    pairs = np.abs(np.corrcoef(units))[np.tril_indices(6, -1)]
    np.testing.assert_allclose(layer.correlations, pairs)
    assert layer.summary().mean_correlation == pytest.approx(pairs.mean())


def test_a_planted_spectrum_is_recovered_and_cut_at_each_ratio():
    spectrum = np.array([1, 1 / 9, 1 / 11, 1 / 39, 1 / 41, 1 / 59, 1 / 61])
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(20, 7)))[0]
    layer = LayerStatistics.of(rotation * np.sqrt(spectrum) @ SIGNS[:7] + 3, None)
    np.testing.assert_allclose(layer.eigenvalues, [*spectrum, *[0] * 13], atol=1e-12)
    assert layer.summary()[:3] == (2, 4, 6)


def test_duplicated_units_correlate_fully_and_add_no_direction():
    layer = LayerStatistics.of(np.array([SIGNS[0], -SIGNS[0], SIGNS[1]]), TANH)
    np.testing.assert_allclose(layer.correlations, [1, 0, 0], atol=1e-12)
    assert layer.summary().effective_units_60 == 2


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("bounds", [TANH, None])
@pytest.mark.parametrize("units", [0, 1, 4])
def test_constant_units_and_no_units_give_zeros(units, bounds, dtype):
    activations = np.full((units, 777), 0.1, dtype)
    layer = LayerStatistics.of(activations, bounds)
    assert layer.summary() == (0, 0, 0, units, 0, 0, 0)
    assert layer.variances.tolist() == layer.eigenvalues.tolist() == [0] * units
    assert hidden.histograms(activations, bounds).sum(axis=1).tolist() == [777] * units


def test_a_constant_unit_is_left_out_of_the_pairs():
    layer = LayerStatistics.of(np.array([RAMP, np.ones(256), RAMP / 2]), TANH)
    assert layer.correlations.tolist() == pytest.approx([1])


def test_kinds_of_bounded_units():
    planted = [
        ("constant", 0.3 + 0.05 * RAMP),
        ("constant", np.where(RAMP < -0.97, -1, 1)),
        ("binary", 0.95 * SIGNS[0]),
        ("binary", np.where(RAMP < -0.7, -1, 1)),
        ("graded", RAMP),
        ("graded", 0.5 * SIGNS[0]),
        ("graded", np.where(RAMP < -0.7, 0, 1)),
    ]
    assert kinds_of([unit for _, unit in planted], TANH) == [kind for kind, _ in planted]


@pytest.mark.parametrize("scale", [1e-4, 1e4])
def test_kinds_of_unbounded_units_do_not_depend_on_their_scale(scale):
    units = scale * np.array([0 * RAMP, RAMP > 0, np.maximum(RAMP, 0)])
    assert kinds_of(units, None) == ["constant", "binary", "graded"]


def test_histograms_are_numpys():
    units = np.tanh(np.random.default_rng(0).normal(0, 20, (3, 500)))
    expected = [np.histogram(unit, hidden.HISTOGRAM_BINS, TANH)[0] for unit in units]
    np.testing.assert_array_equal(hidden.histograms(units, TANH), expected)


def test_huge_activations_do_not_overflow():
    layer = LayerStatistics.of((1e25 * SIGNS[:2]).astype(np.float32), None)
    np.testing.assert_allclose(layer.eigenvalues, 1e50, rtol=1e-6)
