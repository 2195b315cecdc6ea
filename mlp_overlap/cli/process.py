"""Tune the whole process, which the command line owns. A library call does none of this."""

import gc
import logging
import os
import sys

from mlp_overlap.models.backend import PROCESS_SETTINGS


def tune_process() -> None:
    """Set Python and the libraries up for training. What the user has set is left alone."""
    # TensorFlow's import makes a million objects, which the collector would scan again and again.
    gc.set_threshold(100_000, 50, 100)
    # A training thread needs Python's lock only briefly, and should not wait 5 ms for it.
    sys.setswitchinterval(0.0005)
    for name, value in (PROCESS_SETTINGS | {"MLFLOW_HTTP_REQUEST_TIMEOUT": "30"}).items():
        os.environ.setdefault(name, value)
    if "MLFLOW_LOGGING_LEVEL" not in os.environ:
        logging.disable(logging.CRITICAL)
    sys.path.append("")  # So that `module:NAME` finds a module in the user's folder.
