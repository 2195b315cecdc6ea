"""Two ways to run a function of one network on every member of a population, in TensorFlow."""

import logging
import threading
from collections.abc import Callable
from typing import Any

from mlp_overlap.models import backend


def all_at_once(of_member: Callable[..., Any], *stacks: Any) -> Any:
    """Rewrite each operation to act on all the members. It is the faster, where it works."""
    logger, ours = logging.getLogger("tensorflow"), threading.get_ident()

    def of_others(record: logging.LogRecord) -> bool:
        """TensorFlow complains of each operation that it has to put in a loop after all."""
        return record.thread != ours

    logger.addFilter(of_others)
    try:
        return backend.tf.vectorized_map(lambda member: of_member(*member), stacks)
    finally:
        logger.removeFilter(of_others)


def one_by_one(of_member: Callable[..., Any], *stacks: Any) -> Any:
    """Loop over the members, which suits any layer."""
    tf = backend.tf
    specs = tf.nest.map_structure(lambda a: tf.TensorSpec(a.shape[1:], a.dtype), stacks)
    traced = tf.function(of_member, autograph=False).get_concrete_function(*specs)
    returns = tf.nest.map_structure(tf.TensorSpec.from_tensor, traced.structured_outputs)
    return tf.map_fn(lambda member: traced(*member), stacks, fn_output_signature=returns)
