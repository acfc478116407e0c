"""Checks Planish on exports of jax2tf and of Keras on JAX, and times it against TensorFlow."""

import argparse
import os
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import jax
import numpy as np
import planish
import tensorflow as tf
from jax.experimental import jax2tf

from bench.jax_models.networks import NETWORKS, RANDOM, Network, keras_model
from bench.rounds import best_milliseconds

TOLERANCE = 1e-4
BATCHES = (1, 8)


def export_jax2tf(network: Network, folder: str) -> Callable[[Any], Any]:
    """Returns what gives JAX's own answers, as the next does."""
    module = tf.Module()
    module.parameters = tf.nest.map_structure(tf.Variable, network.parameters)
    structure = jax.tree.structure(network.parameters)
    converted = jax2tf.convert(
        network.in_jax, polymorphic_shapes=[None, "b, ..."], with_gradient=False
    )
    serve = tf.function(
        lambda x: converted(jax.tree.unflatten(structure, tf.nest.flatten(module.parameters)), x),
        input_signature=[tf.TensorSpec((None, *network.shape))],
        autograph=False,
        jit_compile=True,
    )
    tf.saved_model.save(module, folder, signatures=serve)
    return partial(network.in_jax, network.parameters)


def export_keras(network: Network, folder: str) -> Callable[[Any], Any]:
    model: Callable[[Any], Any] = (made := keras_model(network))
    made.export(folder, verbose=False)
    return model


EXPORTERS = {"`jax2tf`": export_jax2tf, "Keras": export_keras}


def compare(name: str, exporter: str, threads: int) -> bool:
    """Prints a row for each batch, and returns whether the answers are JAX's."""
    with tempfile.TemporaryDirectory() as folder:
        oracle = EXPORTERS[exporter](NETWORKS[name], folder)
        ours = planish.Session(folder, threads=threads).signatures["serving_default"]
        model = tf.saved_model.load(folder)
        theirs = model.signatures["serving_default"]
        errors = []
        for batch in BATCHES:
            x = RANDOM.standard_normal((batch, *NETWORKS[name].shape), dtype=np.float32)
            (got,), want = ours(x).values(), np.asarray(oracle(x))
            errors.append(np.abs(got - want).max() / np.abs(want).max())
            own, other = best_milliseconds([partial(ours, x), partial(theirs, tf.constant(x))])
            figures = f"{errors[-1]:.0e} | {own:.3g} | {other:.3g} | {other / own:.2f}"
            print(f"| {name} | {exporter} | {batch} | {figures} |", flush=True)
    return bool(np.max(errors) <= TOLERANCE)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("threads", type=int, nargs="?", default=1)
    threads = parser.parse_args().threads
    # XLA has threads of its own, which no setting of TensorFlow's limits.
    for task in Path("/proc/self/task").iterdir():
        os.sched_setaffinity(int(task.name), sorted(os.sched_getaffinity(0))[:threads])
    print("| Network | Export | Batch | Error | Planish | TensorFlow | Ratio |")
    print("|---|---|---:|---:|---:|---:|---:|")
    results = [compare(name, exporter, threads) for name in NETWORKS for exporter in EXPORTERS]
    return 0 if all(results) else 1


sys.exit(main())
