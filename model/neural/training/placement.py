"""Where training runs: the device, the distribution strategy and the precision."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tensorflow as tf

from chaintag.download import cache_folder
from chaintag.errors import ChaintagError
from chaintag.model.core.devices import check_cuda_libraries
from chaintag.model.neural.private_apis import op_determinism
from chaintag.model.neural.settings import Architecture, Platform

_MIN_SPEEDUP = 1.25  # casting eats a smaller gain


@dataclass
class Placement:
    strategy: tf.distribute.Strategy
    on_gpu: bool
    precision: str  # of the matrix products: float32, bfloat16 or tf32
    is_distributed: bool

    @property
    def dtype(self) -> tf.DType:
        return tf.bfloat16 if self.precision == "bfloat16" else tf.float32

    @contextmanager
    def arithmetic(self) -> Iterator[None]:
        """While steps run. Left to itself, a GPU sums in no fixed order, and multiplies in TF32."""
        if not self.on_gpu:
            yield
            return
        had_tf32 = tf.config.experimental.tensor_float_32_execution_enabled()
        tf.config.experimental.enable_tensor_float_32_execution(self.precision == "tf32")
        try:
            with op_determinism():
                yield
        finally:
            tf.config.experimental.enable_tensor_float_32_execution(had_tf32)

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
        return f"{where}, with {self.precision} matrix products"


def place(platform: Platform, architecture: Architecture | None = None) -> Placement:
    """Call it before any other TensorFlow operation: a cluster can only be joined then."""
    has_gpu = bool(gpus := tf.config.get_visible_devices("GPU"))
    if platform.device == "gpu" or (has_gpu and platform.device != "cpu"):
        check_cuda_libraries()
    if platform.device == "gpu" and not has_gpu:
        raise ChaintagError(
            'TensorFlow finds no GPU. Install its libraries with pip install ".[gpu]", or use --device cpu.'
        )
    on_gpu = has_gpu and platform.device != "cpu"
    strategy = _strategy(on_gpu) if platform.distribute else tf.distribute.get_strategy()
    # Only the CPU's LSTM kernel has bfloat16.
    has_kernel = architecture is None or architecture.encoder != "rnn" or architecture.chars == "bilstm"
    if on_gpu:
        precision = "tf32" if platform.precision != "float32" and all(map(_has_tf32, gpus)) else "float32"
    elif has_kernel and platform.precision == "auto":
        # The workers of a cluster may have different processors.
        precision = "bfloat16" if not platform.distribute and bfloat16_is_faster() else "float32"
    else:
        precision = platform.precision if has_kernel else "float32"
    return Placement(strategy, on_gpu, precision, platform.distribute)


def _has_tf32(gpu: Any) -> bool:
    return tf.config.experimental.get_device_details(gpu).get("compute_capability", (0, 0)) >= (8, 0)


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
    with tf.device("CPU:0"):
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
