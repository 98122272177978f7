"""Checks the GPU route: `python -m chaintag.model.neural.gpu_check`.

On any machine, it looks up a GPU kernel for each numeric operation of the training step. With a GPU, it
also compares scores and gradients with the CPU route's, trains on the sample, and looks into the export.
"""

import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import tensorflow as tf

import chaintag.data_utils
from chaintag.api import train
from chaintag.data_utils.batches import dataset
from chaintag.data_utils.reading import read_corpus
from chaintag.model.core.job import TrainingJob
from chaintag.model.neural.network import Network
from chaintag.model.neural.private_apis import registered_kernels, saved_graph
from chaintag.model.neural.settings import Architecture, Platform, part, resolve
from chaintag.model.neural.startup import start_keras
from chaintag.model.neural.training.optimizer import Adam
from chaintag.model.neural.training.placement import place
from chaintag.model.neural.training.planning import plan_network
from chaintag.model.neural.training.trainer import Example, Objective

_SAMPLE = Path(chaintag.data_utils.__file__).parent / "sample"
_TOLERANCES = {"float32": 1e-3, "tf32": 2e-2}  # TF32 keeps 10 bits of each factor


def gradients_by_route(objective: Objective, example: Example) -> list[dict[str, np.ndarray]]:
    """The scores and gradients through the CPU's kernels, and through Keras's LSTM on the default device."""

    def run(route: Objective) -> dict[str, tf.Tensor]:
        gradients = {name: tf.convert_to_tensor(each) for name, each in route.gradients(example)[1].items()}
        return {"scores": route.forward(example).scores, **gradients}

    with tf.device("CPU:0"):
        fast = tf.function(run, autograph=False)(replace(objective, keras_rnn=False))
    keras_rnn = tf.function(run, autograph=False)(replace(objective, keras_rnn=True))
    return [{name: each.numpy() for name, each in results.items()} for results in (fast, keras_rnn)]


def operations_without_gpu_kernel(objective: Objective, example: Example) -> set[str]:
    """The floating-point operations of a training step that have no GPU kernel in the registry."""
    route, adam = (
        replace(objective, keras_rnn=True),
        Adam(objective.weights, objective.recipe.fitted_to(1, 1, Architecture()), 1),
    )
    step = tf.function(lambda: adam.apply(route.gradients(example)[1], example.step), autograph=False)
    graph = step.get_concrete_function().graph.as_graph_def()
    missing = set()
    for node in [*graph.node, *(node for function in graph.library.function for node in function.node_def)]:
        types = {name: value.type for name, value in node.attr.items() if value.type}
        if any(tf.as_dtype(each).is_floating for each in types.values()) and not any(
            kernel.device_type in ("GPU", "DEFAULT")
            and all(
                types[rule.name] in rule.allowed_values.list.type
                for rule in kernel.constraint
                if rule.name in types
            )
            for kernel in registered_kernels(node.op)
        ):
            missing.add(node.op)
    return missing


def exported_operations(folder: Path) -> set[str]:
    graph = saved_graph((folder / "saved_model.pb").read_bytes())
    return {node.op for function in graph.library.function for node in function.node_def}


def main() -> int:
    start_keras()
    corpus, settings = read_corpus(_SAMPLE / "train.conll"), resolve({})
    placement = place(part(Platform, settings))  # as a user's run gets it
    with tf.device("CPU:0"):
        plan = plan_network(TrainingJob("bilstm", corpus, corpus, settings))
    with placement.scope():
        network = Network(plan.spec)
    objective = Objective(network, plan.batches.corpus.possible, plan.recipe, tf.float32, keras_rnn=True)
    with tf.device("CPU:0"):
        example = Example.of(next(iter(dataset(plan.batches))), network)
    missing = operations_without_gpu_kernel(objective, example)
    checks = {f"operations without a GPU kernel: {sorted(missing) or 'none'}": not missing}
    if placement.on_gpu:
        with placement.arithmetic():
            (fast, keras_rnn), (_, again) = (gradients_by_route(objective, example) for _ in range(2))
        gap = max(
            np.abs(fast[name] - keras_rnn[name]).max() / (np.abs(fast[name]).max() or 1) for name in fast
        )
        checks[f"largest relative difference from the CPU route, on {placement}: {gap:.1e}"] = (
            gap < _TOLERANCES[placement.precision]
        )
        checks["a step gives the same gradients twice"] = all(
            np.array_equal(again[name], keras_rnn[name]) for name in again
        )
        with TemporaryDirectory() as scratch:
            folder = Path(scratch, "saved")
            tagger = train(_SAMPLE / "train.conll", vectors="none", device="gpu", output=folder)
            score = tagger.evaluate(_SAMPLE / "test.conll").main
            checks[f"F1 on the sample after training on the GPU: {100 * score:.1f}"] = score > 0.5
            checks["the export holds no cuDNN operation"] = not any(
                "Cudnn" in op for op in exported_operations(folder)
            )
    else:
        checks["TensorFlow finds no GPU, so the other checks did not run"] = False
    for name, passed in checks.items():
        print("ok    " if passed else "FAILED", name)
    return 0 if all(checks.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
