"""Distributions over (x, class) that can be sampled and know their posterior."""

from mlp_overlap.problems.built_in import is_built_in
from mlp_overlap.problems.catalogue import NAMED, problem_from_dict
from mlp_overlap.problems.checking import check_problem
from mlp_overlap.problems.grid import GridProblem
from mlp_overlap.problems.mixture import MixtureProblem
from mlp_overlap.problems.noisy import NoisyProblem
from mlp_overlap.problems.problem import Problem
from mlp_overlap.problems.recorded import RecordedProblem
from mlp_overlap.problems.waveform import WaveformProblem

__all__ = [
    "NAMED",
    "GridProblem",
    "MixtureProblem",
    "NoisyProblem",
    "Problem",
    "RecordedProblem",
    "WaveformProblem",
    "check_problem",
    "is_built_in",
    "problem_from_dict",
]
