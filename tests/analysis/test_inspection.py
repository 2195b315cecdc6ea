"""The callback, against networks trained one at a time and measured the obvious way."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from mlp_overlap.analysis.tables import snapshots, tables_of
from mlp_overlap.commands.analyze import tasks_of
from mlp_overlap.engine.task import Curve
from mlp_overlap.engine.training import train
from mlp_overlap.execution.cost import parts_of
from mlp_overlap.plans import load_plan, settings_of

PLAN = load_plan("brad", hidden_units=15, replicates=3, init_scale=1, epochs=20, checkpoints=[20])
(TASK,) = tasks_of(PLAN, settings_of(PLAN))


def test_the_tables_describe_the_trained_networks():
    curve = Curve(TASK, train(TASK))
    tables, test = tables_of(curve, PLAN), TASK.setting.source.replicate(0).test
    networks = [curve.best_network(replicate) for replicate in range(3)]
    outputs = np.array([network.outputs(test.x) for network in networks], float)
    layers = np.array(
        [n.architecture.activations(n.weights, n.scaling.inputs(test.x)) for n in networks], float
    )
    spectra = np.array([np.linalg.eigvalsh(np.cov(layer, bias=True))[::-1] for layer in layers])
    pairs = np.abs([np.corrcoef(layer)[np.tril_indices(15, -1)] for layer in layers])

    row, close = tables["curves"].iloc[0], {"rel": 1e-4}  # Activations have single precision.
    assert row["variance"] == pytest.approx(outputs.var(axis=0, ddof=1).mean(), **close)
    assert row["bias2"] + row["variance"] == pytest.approx(row["posterior_distance"], **close)
    assert row["effective_units_10"] == (spectra >= spectra[:, :1] / 10).sum() / 3
    assert row["mean_correlation"] == pytest.approx(pairs.mean(), **close)
    assert row["correlation_0_0.1"] == pytest.approx((pairs < 0.1).mean())
    assert tables["units"]["variance"].tolist() == pytest.approx(layers.var(2).ravel(), **close)
    assert tables["units"]["eigenvalue"].tolist() == pytest.approx(spectra.ravel(), **close)
    assert tables["histograms"]["bin_0"].tolist() == (layers < -0.9).sum(axis=2).ravel().tolist()


def test_memory_does_not_grow_with_the_checkpoints():
    def peak(checkpoints):
        tracemalloc.start()
        train(replace(TASK, checkpoints=tuple(range(1, checkpoints + 1))))
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    train(TASK)
    # Fifty more checkpoints' results take less room than one checkpoint's activations.
    assert peak(54) - peak(4) < 3 * 15 * PLAN.test_size * 4


def test_an_inspected_population_is_never_split():
    task = replace(TASK, checkpoints=(100_000,))
    assert len(parts_of(replace(task, inspector=None), alone=True)) > 1
    assert parts_of(task, alone=True) == [task]


def test_snapshots_are_the_papers_epochs():
    assert snapshots(load_plan("brad").checkpoint_epochs) == [5, 50, 200, 1000]
    assert snapshots([7]) == [7]
