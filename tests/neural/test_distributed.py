"""Each test starts fresh processes, since devices and clusters are fixed when TensorFlow starts."""

import json
import os
import socket
import subprocess
import sys
import time

import numpy as np

import chaintag
from chaintag.model.neural.family import with_weights
from tests.neural_setup import NO_NOISE, ROOT, SAMPLE, TINY, python

PATIENCE = 900  # seconds; only a hang takes as long, even on a busy machine

# Over an epoch whose last batch has one sentence, replicas give the gradients of one device.
SAME_GRADIENTS = """
import os
import keras, numpy as np, tensorflow as tf

if "TF_CONFIG" not in os.environ:
    cpu = tf.config.list_physical_devices("CPU")[0]
    tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)

from chaintag.model.neural.training import loop as t
from tests.neural_setup import NO_NOISE, small_job

shared, single = (t.place(t.Platform("cpu", "float32", distribute=each)) for each in (True, False))
assert shared.strategy.num_replicas_in_sync == 2
for context_units in (0, 8):
    plan = t.plan_network(small_job(**NO_NOISE, context_units=context_units, chars="cnn"))
    spec, recipe, corpus, results = plan.spec, plan.recipe, plan.batches.corpus, []
    plan.batches.batch_size = 10 if context_units else len(corpus.lengths) - 1
    for placement in (shared, single):
        with placement.scope(), t._seeded(1):
            objective = t.Objective(t.Network(spec), corpus.possible, recipe, tf.float32, False)
        batches = iter(t.examples(plan, range(1), objective.network, placement))
        strategy = placement.strategy
        step = tf.function(lambda: strategy.run(objective.gradients, (next(batches),)), autograph=False)
        steps = [strategy.experimental_local_results(step())[0] for _ in range(plan.batches.steps_per_epoch)]
        results.append(np.concatenate([np.ravel(each) for each in tf.nest.flatten(steps)]))
    assert np.abs(results[1]).max() > 0.1
    np.testing.assert_allclose(*results, atol=2e-5, rtol=1e-4)
"""


def start_workers(arguments_of, logs):
    with socket.create_server(("127.0.0.1", 0)) as first, socket.create_server(("127.0.0.1", 0)) as second:
        cluster = {"worker": [f"127.0.0.1:{each.getsockname()[1]}" for each in (first, second)]}
    workers = []
    for index in range(2):
        config = json.dumps({"cluster": cluster, "task": {"type": "worker", "index": index}})
        with open(logs / f"{index}.log", "w") as log:
            command = [sys.executable, *map(str, arguments_of(index))]
            workers.append(
                subprocess.Popen(command, cwd=ROOT, env=os.environ | {"TF_CONFIG": config}, stderr=log)
            )
    return workers


def finish(workers, logs):
    try:
        for index, worker in enumerate(workers):
            assert worker.wait(PATIENCE) == 0, (logs / f"{index}.log").read_text()[-3000:]
    finally:
        for worker in workers:
            worker.kill()


def test_two_devices_give_the_gradients_of_one():
    python("-c", SAME_GRADIENTS)


def test_two_workers_give_the_gradients_of_one_device(tmp_path):
    finish(start_workers(lambda index: ["-c", SAME_GRADIENTS], tmp_path), tmp_path)


def test_workers_resume_after_a_kill_and_only_the_chief_writes(tmp_path):
    settings = {**TINY, **NO_NOISE, "chars": "cnn", "word_vectors": "learned", "epochs": 4}
    command = ["train.py", "--train", SAMPLE / "train.conll", "--dev", SAMPLE / "dev.conll", "--vectors=none"]
    command += ["--distribute", *(f"--{name.replace('_', '-')}={value}" for name, value in settings.items())]
    finish(
        start_workers(lambda index: [*command, "--output", tmp_path / f"whole{index}"], tmp_path), tmp_path
    )
    assert [path.name for path in tmp_path.glob("*whole*") if path.is_dir()] == ["whole0"]

    command += ["--output", tmp_path / "saved"]
    workers, deadline = start_workers(lambda index: command, tmp_path), time.monotonic() + PATIENCE
    while (
        not list(tmp_path.glob("saved.partial/*/state.npz"))
        and workers[0].poll() is None
        and time.monotonic() < deadline
    ):
        time.sleep(0.02)
    for worker in reversed(workers):
        worker.kill()
        worker.wait()
    assert not (tmp_path / "saved").exists()
    finish(start_workers(lambda index: [*command, "--resume"], tmp_path), tmp_path)
    assert "Going on after epoch" in (tmp_path / "0.log").read_text()
    whole, resumed = (chaintag.load(tmp_path / name) for name in ("whole0", "saved"))
    assert whole.info.history[-1]["dev_score"] > 0.2
    arrays = with_weights(resumed.model).graph.arrays
    for name, variable in with_weights(whole.model).graph.arrays.items():
        np.testing.assert_array_equal(arrays[name].numpy(), variable.numpy())
