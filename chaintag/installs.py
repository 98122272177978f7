"""What to install when a package is missing, as in the light install or without an extra."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from chaintag.errors import ChaintagError

_TRAINING = (
    *("tensorflow", "keras", "onnx", "onnx_ir", "seqeval"),
    *("huggingface_hub", "ml_dtypes", "safetensors", "tokenizers"),  # for word vectors
)
# The modules that each extra adds.
_LIGHT_EXTRAS = {
    "decoders": ("numba", "scipy"),
    "hub": ("huggingface_hub",),
    "llm": ("openai",),
    "parquet": ("pyarrow",),
    "presidio": ("presidio_analyzer",),
    "serve": ("fastapi", "fastapi_offline", "pydantic", "uvicorn"),
    "spacy": ("spacy",),
}
_TRAINING_EXTRAS = {"transformers": ("torch", "transformers")}


@contextmanager
def importing_for(purpose: str) -> Iterator[None]:
    """Turn the absence of one of chaintag's own requirements into a message with the fix."""
    try:
        yield
    except ModuleNotFoundError as error:
        module = (error.name or "").partition(".")[0]
        if not (target := _install_with(module)):
            raise
        raise ChaintagError(
            f"{purpose} needs {module}, which is not installed. "
            f"In chaintag's source folder, run: pip install {target}"
        ) from None


def _install_with(module: str) -> str | None:
    from importlib.util import find_spec

    project = "." if sys.version_info >= (3, 14) else "./addons"
    for extra, modules in (_LIGHT_EXTRAS | _TRAINING_EXTRAS).items():
        if module in modules:
            if extra in _LIGHT_EXTRAS and not find_spec("tensorflow"):
                return f'"./light[{extra}]"'
            return f'"{project}[{extra}]"'
    return project if module in _TRAINING else None
