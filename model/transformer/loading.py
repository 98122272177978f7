"""Finds and opens a Hugging Face model by name or path. Code that comes with a model is never run."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from chaintag.errors import ChaintagError
from chaintag.glove.hub_files import ModelFiles

ENCODER_FOLDER = "transformer"  # in the folder of a model that has one


def require_extra(needer: str) -> None:
    if not all(map(find_spec, ("torch", "transformers"))):
        raise ChaintagError(
            f'{needer} needs PyTorch and transformers. In the chaintag folder: pip install ".[transformers]"'
        )


def check_model(name: str, flag: str) -> None:
    """Refuse a model that is not there, without loading PyTorch or fetching more than its settings."""
    require_extra(flag)
    ModelFiles(name, flag)


def load_pretrained(name: str | Path, auto_class: str = "AutoModel") -> tuple[Any, Any]:
    """The tokenizer, and the model in float32, on a GPU if there is one."""
    import torch
    import transformers

    place = str(path) if (path := Path(name).expanduser()).exists() else str(name)
    try:
        with _quiet_transformers():
            loader = getattr(transformers, auto_class)
            model = loader.from_pretrained(place, trust_remote_code=False, dtype=torch.float32)
            tokenizer = transformers.AutoTokenizer.from_pretrained(place, trust_remote_code=False)
    except (OSError, ValueError, ImportError) as error:
        reason = str(error).strip().partition("\n")[0][:300]
        raise ChaintagError(f"Cannot load the transformer {name}: {reason}") from error
    if len(tokenizer) <= len(tokenizer.all_special_ids):  # what transformers makes up when files are missing
        raise ChaintagError(
            f"The transformer {name} has no tokenizer. Save its tokenizer in the same folder."
        )
    return tokenizer, model.eval().to("cuda" if torch.cuda.is_available() else "cpu")


def save_pretrained(tokenizer: Any, model: Any, folder: Path) -> None:
    with _quiet_transformers():
        tokenizer.save_pretrained(folder)
        model.save_pretrained(folder)


@contextmanager
def torch_threads(count: int | None) -> Iterator[None]:
    """At most so many for a while; None leaves PyTorch's own number."""
    import torch

    before = torch.get_num_threads()
    torch.set_num_threads(count or before)
    try:
        yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def _quiet_transformers() -> Iterator[None]:
    """It would list the weights of the head that an encoder leaves out, as if something were wrong."""
    from transformers.utils import logging

    level = logging.get_verbosity()
    logging.set_verbosity_error()
    hook = logging.set_tqdm_hook(lambda bar, args, options: bar(*args, **options | {"disable": True}))
    try:
        yield
    finally:
        logging.set_verbosity(level)
        logging.set_tqdm_hook(hook)
