"""What TensorFlow and PyTorch must agree on to share a GPU. Nothing here imports either."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from chaintag.errors import ChaintagError

_device = ContextVar("device", default="auto")


@contextmanager
def running_on(device: str) -> Iterator[None]:
    """A run's `--device`, for every transformer that it loads: its own, a teacher's or a parent's."""
    token = _device.set(device)
    try:
        yield
    finally:
        _device.reset(token)


def may_use_gpu() -> bool:
    return _device.get() != "cpu"


def check_cuda_libraries() -> None:
    """NVIDIA's wheels of cuDNN, NCCL and NVSHMEM for CUDA 12 and 13 install over each other's files."""
    from importlib.metadata import distributions

    versions = {(each.name or "").lower().replace("_", "-"): each.version for each in distributions()}
    for_12 = sorted(name for name in versions if name.startswith("nvidia-") and name.endswith("-cu12"))
    overwritten = [twin for name in for_12 if (twin := name.replace("-cu12", "-cu13")) in versions]
    if overwritten:
        pins = " ".join(f"{name}=={versions[name]}" for name in overwritten)
        raise ChaintagError(
            f"{', '.join(overwritten)} and the same for CUDA 12 are installed over each other. "
            "To keep the GPU for PyTorch, and train the small network on the CPU, run:\n"
            f"  pip uninstall -y {' '.join(for_12)}\n"
            f"  pip install --force-reinstall --no-deps {pins}\n"
            "docs/scaling.md has an install with both on the GPU."
        )
