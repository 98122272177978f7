"""Loads TensorFlow. A caller's process is left as it is; a command's is set up for many small operations."""

import logging
import os
import shutil
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress

from chaintag.errors import ChaintagError
from chaintag.installs import importing_for

_M_TRIM_THRESHOLD, _M_TOP_PAD, _M_MMAP_THRESHOLD = -1, -2, -3  # from glibc's malloc.h

_owns_process = False


def own_process() -> None:
    """Allow `start_tensorflow` to tune the whole process: malloc, threads, log levels and Keras's backend."""
    global _owns_process
    _owns_process = True
    # PyTorch's CUDA build imports Triton, which beside TensorFlow lists its "leaks" on stderr at exit.
    if not shutil.which("nvidia-smi"):  # only a GPU has a use for it
        sys.modules.setdefault("triton", None)  # type: ignore[arg-type]


def start_tensorflow() -> None:
    """A program that has used TensorFlow itself keeps its own settings."""
    with importing_for("Training the neural tagger, or running a model that has no model.onnx,"):
        if _owns_process and not sys.modules.get("tensorflow"):
            _start_tuned()
        import tensorflow as tf
    # Else its first operation, even one on the CPU, takes all of each GPU's memory and leaves PyTorch none.
    for gpu in tf.config.list_physical_devices("GPU"):
        with suppress(RuntimeError, ValueError):  # the caller has started or divided the GPU
            tf.config.experimental.set_memory_growth(gpu, True)


def start_keras() -> None:
    """`start_tensorflow`, for training. A process has one Keras backend, and a caller's choice stands."""
    if not _owns_process and "keras" not in sys.modules:  # the other backend may not even import
        _check_backend(os.environ.get("KERAS_BACKEND") or "tensorflow")
    start_tensorflow()
    import keras

    _check_backend(keras.backend.backend())


def _check_backend(backend: str) -> None:
    if backend != "tensorflow":
        raise ChaintagError(
            f"chaintag trains with Keras on TensorFlow, and this program's Keras backend is {backend}. "
            "Set KERAS_BACKEND=tensorflow before Keras is imported, or use the command `chaintag train`."
        )


def _start_tuned() -> None:
    os.environ["KERAS_BACKEND"] = "tensorflow"
    _keep_freed_memory()
    is_quiet = os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3") == "3"
    with _silence() if is_quiet else nullcontext():
        import tensorflow as tf

        tf.config.list_physical_devices()
    # Splitting one small operation over threads is slower than running whole ones side by side.
    if "TF_NUM_INTRAOP_THREADS" not in os.environ:
        tf.config.threading.set_intra_op_parallelism_threads(1)


@contextmanager
def _silence() -> Iterator[None]:
    """Some messages come from C++ before it reads the log level, so the descriptor itself is closed off."""
    terminal = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere, warnings.catch_warnings():
            warnings.simplefilter("ignore")
            os.dup2(nowhere.fileno(), 2)
            yield
    finally:
        os.dup2(terminal, 2)
        os.close(terminal)
    for name in ("tensorflow", "absl"):
        logging.getLogger(name).setLevel(logging.ERROR)


def _keep_freed_memory() -> None:
    """By default glibc hands each large tensor back to the system, and every step faults it in again."""
    import ctypes
    import platform

    if platform.libc_ver()[0] == "glibc":
        for option, megabytes in ((_M_TRIM_THRESHOLD, 256), (_M_TOP_PAD, 64), (_M_MMAP_THRESHOLD, 32)):
            ctypes.CDLL(None).mallopt(option, megabytes << 20)
