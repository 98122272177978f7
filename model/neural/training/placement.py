"""Where training runs: the device, the distribution strategy and the precision."""

import json
import os
import time
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tensorflow as tf

from chaintag.download import cache_folder
from chaintag.errors import ChaintagError
from chaintag.model.neural.settings import Platform

_MIN_SPEEDUP = 1.25  # casting eats a smaller gain


@dataclass
class Placement:
    strategy: tf.distribute.Strategy
    on_gpu: bool
    dtype: tf.DType
    is_distributed: bool

    def scope(self) -> AbstractContextManager[Any]:
        """Where variables are made."""
        return self.strategy.scope() if self.is_distributed else self.device()

    def device(self) -> AbstractContextManager[Any]:
        """Where steps run, unless the strategy decides that."""
        return nullcontext() if self.is_distributed else tf.device("GPU:0" if self.on_gpu else "CPU:0")

    def __str__(self) -> str:
        kind = "GPU" if self.on_gpu else "CPU"
        where = (
            f"{self.strategy.num_replicas_in_sync} {kind} replicas" if self.is_distributed else f"the {kind}"
        )
        return f"{where}, with {self.dtype.name} matrix products"


def place(platform: Platform, shares_gpu: bool = False) -> Placement:
    """Call it before any other TensorFlow operation: a cluster can only be joined then."""
    has_gpu = bool(gpus := tf.config.get_visible_devices("GPU"))
    for gpu in gpus if shares_gpu else ():  # or TensorFlow takes all its memory, and leaves PyTorch none
        with suppress(RuntimeError):
            tf.config.experimental.set_memory_growth(gpu, True)
    if platform.device == "gpu" and not has_gpu:
        raise ChaintagError(
            'TensorFlow finds no GPU. Install its libraries with pip install ".[gpu]", or use --device cpu.'
        )
    on_gpu = has_gpu and platform.device != "cpu"
    strategy = _strategy(on_gpu) if platform.distribute else tf.distribute.get_strategy()
    if platform.precision == "auto":
        # The workers of a cluster may have different processors.
        is_half = not on_gpu and not platform.distribute and bfloat16_is_faster()
    else:
        is_half = platform.precision == "bfloat16"
    return Placement(strategy, on_gpu, tf.bfloat16 if is_half else tf.float32, platform.distribute)


def bfloat16_is_faster() -> bool:
    """Measured once and remembered, so that a busy moment cannot change which model a seed gives."""
    processor = Path("/proc/cpuinfo")
    flags = set(processor.read_text().split()) & {"avx512_bf16", "amx_bf16"} if processor.exists() else set()
    if not flags:
        return False
    key = "-".join([*sorted(flags), tf.__version__, os.environ.get("TF_ENABLE_ONEDNN_OPTS", "")])
    record = cache_folder() / f"bfloat16-{key}.json"
    with suppress(OSError, ValueError):
        return bool(json.loads(record.read_text()))
    is_faster = _product_seconds(tf.float32) > _MIN_SPEEDUP * _product_seconds(tf.bfloat16)
    with suppress(OSError):
        record.parent.mkdir(parents=True, exist_ok=True)
        record.write_text(json.dumps(is_faster))
    return is_faster


def _product_seconds(dtype: tf.DType) -> float:
    multiply = tf.function(lambda left, right: tf.matmul(left, right), autograph=False)
    seconds = []
    with tf.device("CPU"):
        left, right = tf.ones([256, 400], dtype), tf.ones([400, 800], dtype)
        for _ in range(40):
            start = time.perf_counter()
            multiply(left, right)
            seconds.append(time.perf_counter() - start)
    return min(seconds)


def _strategy(on_gpu: bool) -> tf.distribute.Strategy:
    if os.environ.get("TF_CONFIG"):
        return tf.distribute.MultiWorkerMirroredStrategy()
    return tf.distribute.MirroredStrategy(tf.config.list_logical_devices("GPU" if on_gpu else "CPU"))
