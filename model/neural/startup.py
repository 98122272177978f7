"""Loads TensorFlow without its start-up messages, and set up for many small operations."""

import ctypes
import logging
import os
import platform
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

_M_TRIM_THRESHOLD, _M_TOP_PAD, _M_MMAP_THRESHOLD = -1, -2, -3  # from glibc's malloc.h


def start_tensorflow() -> None:
    """Does nothing in a program that has loaded TensorFlow itself, and so has its own settings."""
    if "tensorflow" in sys.modules:
        return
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
    if platform.libc_ver()[0] == "glibc":
        for option, megabytes in ((_M_TRIM_THRESHOLD, 256), (_M_TOP_PAD, 64), (_M_MMAP_THRESHOLD, 32)):
            ctypes.CDLL(None).mallopt(option, megabytes << 20)
