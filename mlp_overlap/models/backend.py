"""Import Keras on TensorFlow, without their start-up chatter."""

import logging
import os

os.environ["KERAS_BACKEND"] = "tensorflow"
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")  # XLA does not use it, and it announces itself.
# Use AVX-512 where there is any, and compile each small loop in one piece, which is quicker.
os.environ.setdefault(
    "XLA_FLAGS", "--xla_cpu_prefer_vector_width=512 --xla_cpu_parallel_codegen_split_count=1"
)

import keras
import tensorflow as tf

# Each shape is traced once on purpose, which TensorFlow takes for a mistake.
logging.getLogger("tensorflow").addFilter(lambda record: "retracing" not in record.getMessage())

__all__ = ["keras", "tf"]
