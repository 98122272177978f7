"""Loads TensorFlow without its start-up messages."""

import logging
import os
import sys
import warnings


def start_tensorflow() -> None:
    """Does nothing if the program has loaded TensorFlow itself. `TF_CPP_MIN_LOG_LEVEL=0` shows all."""
    if "tensorflow" in sys.modules:
        return
    if os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3") != "3":
        import tensorflow

        return
    # Some messages come from C++ before the level above is read, so the descriptor itself is closed off.
    terminal = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere, warnings.catch_warnings():
            warnings.simplefilter("ignore")
            os.dup2(nowhere.fileno(), 2)
            import tensorflow

            tensorflow.config.list_physical_devices()
    finally:
        os.dup2(terminal, 2)
        os.close(terminal)
    for name in ("tensorflow", "absl"):
        logging.getLogger(name).setLevel(logging.ERROR)
