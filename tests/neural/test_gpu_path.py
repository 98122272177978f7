"""What a run asks of a GPU, with stand-ins for one."""

from types import SimpleNamespace

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.python.framework.config import is_op_determinism_enabled

import chaintag
from chaintag.data_utils.batches import dataset
from chaintag.model.core import devices
from chaintag.model.neural import family
from chaintag.model.neural.network import Network
from chaintag.model.neural.settings import Architecture, Platform
from chaintag.model.neural.training import loop
from chaintag.model.neural.training.placement import Placement, place
from chaintag.model.neural.training.planning import plan_network
from chaintag.model.neural.training.trainer import Example, Objective
from tests.neural_setup import ROOT, small_job


@pytest.fixture
def gpu(monkeypatch):
    card = SimpleNamespace(capability=(9, 0), grows=False)
    for name in ("get_visible_devices", "list_physical_devices"):
        monkeypatch.setattr(tf.config, name, lambda kind: [card])
    experimental = tf.config.experimental
    monkeypatch.setattr(
        experimental, "get_device_details", lambda each: {"compute_capability": each.capability}
    )
    monkeypatch.setattr(experimental, "set_memory_growth", lambda each, on: setattr(each, "grows", on))
    return card


def test_a_step_on_the_second_gpu_asks_for_no_second_cpu():
    plan = plan_network(small_job(chars="none", context_units=0))
    network = Network(plan.spec)
    objective = Objective(network, plan.batches.corpus.possible, plan.recipe, tf.float32, keras_rnn=True)
    example = Example.of(next(iter(dataset(plan.batches))), network)

    @tf.function(autograph=False)
    def step():
        with tf.device("GPU:1"):
            return objective.gradients(example)

    graph = step.get_concrete_function().graph.as_graph_def()
    nodes = [*graph.node, *(node for function in graph.library.function for node in function.node_def)]
    assert {node.device[-5:] for node in nodes if "CPU" in node.device} == {"CPU:0"}


def test_memory_growth_is_set_before_any_model_is_loaded(gpu, monkeypatch):
    def load(path):
        raise KeyboardInterrupt(gpu.grows)

    monkeypatch.setattr(tf.saved_model, "load", load)
    with pytest.raises(KeyboardInterrupt, match="True"):
        chaintag.load(ROOT / "tests/released/format1/bilstm")


@pytest.mark.parametrize(
    ("asked", "capability", "expected"),
    [
        ("auto", (9, 0), "tf32"),
        ("bfloat16", (8, 0), "tf32"),
        ("float32", (9, 0), "float32"),
        ("auto", (7, 5), "float32"),
    ],
)
def test_the_precision_that_is_named_is_the_one_in_force(gpu, asked, capability, expected):
    gpu.capability, is_tf32 = capability, tf.config.experimental.tensor_float_32_execution_enabled
    placement, before = place(Platform(precision=asked)), is_tf32()
    assert str(placement) == f"the GPU, with {expected} matrix products"
    with placement.arithmetic():
        assert is_tf32() == (expected == "tf32") and is_op_determinism_enabled()
    assert is_tf32() == before and not is_op_determinism_enabled()


def test_a_network_without_an_lstm_is_not_said_to_use_bfloat16():
    assert place(Platform("cpu", "bfloat16"), Architecture(encoder="rnn", chars="cnn")).precision == "float32"


def test_the_gpus_route_trains_under_op_determinism(monkeypatch):
    monkeypatch.setattr(
        loop, "place", lambda *_: Placement(tf.distribute.get_strategy(), True, "tf32", False)
    )
    monkeypatch.setattr(Placement, "device", lambda self: tf.device("CPU:0"))
    model = family.train(small_job(chars="none", context_units=0))
    assert model.info.settings["precision"] == "tf32" and np.isfinite(model.info.history[0]["loss"])


def test_cuda_libraries_that_overwrite_each_other_stop_a_run_on_the_gpu(gpu, monkeypatch):
    installed = {"nvidia_cudnn_cu12": "9.10", "nvidia-cublas-cu12": "12.5", "nvidia-nccl-cu13": "2.32"}
    monkeypatch.setattr(
        "importlib.metadata.distributions",
        lambda: [SimpleNamespace(name=name, version=version) for name, version in installed.items()],
    )
    devices.check_cuda_libraries()
    installed["nvidia-cudnn-cu13"] = "9.28"
    command = r"uninstall -y nvidia-cublas-cu12 nvidia-cudnn-cu12\n.*--no-deps nvidia-cudnn-cu13==9.28\n"
    with pytest.raises(chaintag.ChaintagError, match=command):
        place(Platform())
    assert not place(Platform("cpu", "float32")).on_gpu
