"""Tune a network's size, or take a large one and tune how long it trains?

Names load on first use, because every `import mlflow` imports this package for its plugin.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mlp_overlap._core.errors import InputError as InputError
    from mlp_overlap._core.errors import UserError as UserError
    from mlp_overlap.commands.analyze import analyze as analyze
    from mlp_overlap.commands.generate import generate as generate
    from mlp_overlap.commands.load import load as load
    from mlp_overlap.commands.predict import predict as predict
    from mlp_overlap.commands.sweep import sweep as sweep
    from mlp_overlap.commands.table import table as table
    from mlp_overlap.commands.train import train as train
    from mlp_overlap.plugin.bayes_monitor import BayesMonitor as BayesMonitor
    from mlp_overlap.plugin.hidden_monitor import HiddenUnitMonitor as HiddenUnitMonitor
    from mlp_overlap.problems import GridProblem as GridProblem
    from mlp_overlap.problems import MixtureProblem as MixtureProblem
    from mlp_overlap.problems import NoisyProblem as NoisyProblem
    from mlp_overlap.problems import Problem as Problem
    from mlp_overlap.problems import WaveformProblem as WaveformProblem
    from mlp_overlap.problems import problem_from_dict as problem_from_dict

_HOMES = {
    "analyze": "commands.analyze",
    "generate": "commands.generate",
    "load": "commands.load",
    "predict": "commands.predict",
    "sweep": "commands.sweep",
    "table": "commands.table",
    "train": "commands.train",
    "InputError": "_core.errors",
    "UserError": "_core.errors",
    "HiddenUnitMonitor": "plugin.hidden_monitor",
    "GridProblem": "problems",
    "MixtureProblem": "problems",
    "NoisyProblem": "problems",
    "Problem": "problems",
    "WaveformProblem": "problems",
    "problem_from_dict": "problems",
    "BayesMonitor": "plugin.bayes_monitor",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
