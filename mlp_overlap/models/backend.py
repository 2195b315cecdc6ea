"""Keras on TensorFlow, as the attributes `keras` and `tf`, imported when they are first used."""

import importlib
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from mlp_overlap._core.errors import InputError

# Each is read once, as its library starts. A value that the user has set is left alone.
PROCESS_SETTINGS = {
    "KERAS_BACKEND": "tensorflow",
    "TF_CPP_MIN_LOG_LEVEL": "3",
    "TF_ENABLE_ONEDNN_OPTS": "0",  # XLA does not use it, and it announces itself.
    # Use AVX-512 where there is any, and compile each small loop in one piece, which is quicker.
    "XLA_FLAGS": "--xla_cpu_prefer_vector_width=512 --xla_cpu_parallel_codegen_split_count=1",
}

keras: Any
tf: Any

_loading = threading.Lock()


def check() -> None:
    """Refuse a process whose Keras runs, or is going to run, on another backend."""
    imported = getattr(sys.modules.get("keras"), "config", None)
    name = imported.backend() if imported else os.environ.get("KERAS_BACKEND") or "tensorflow"
    if name != "tensorflow":
        raise InputError(
            f"Keras is set to the backend {name}, and training needs TensorFlow. "
            "Set KERAS_BACKEND=tensorflow before Keras is imported."
        )


@contextmanager
def settings(*names: str) -> Iterator[None]:
    """Put those of these `PROCESS_SETTINGS` that are unset into the environment, for a moment."""
    ours = {name: PROCESS_SETTINGS[name] for name in names if name not in os.environ}
    os.environ.update(ours)
    try:
        yield
    finally:
        for name in ours:
            os.environ.pop(name, None)


def load() -> None:
    """Start the libraries under `PROCESS_SETTINGS`, and leave the environment as it was."""
    with _loading:
        if "tf" in globals():
            return
        check()
        with settings(*PROCESS_SETTINGS):
            keras, tf = map(importlib.import_module, ("keras", "tensorflow"))
            # XLA reads its flags when it first compiles.
            tf.function(lambda x: x + 1, jit_compile=True, autograph=False)(tf.constant(0.0))
        globals().update(keras=keras, tf=tf)


def __getattr__(name: str) -> Any:
    if name not in ("keras", "tf"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    load()
    return globals()[name]
