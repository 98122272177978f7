"""Finds and opens a Hugging Face model by name or path. Code that comes with a model is never run."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from chaintag.errors import ChaintagError, is_out_of_memory
from chaintag.model.core.devices import check_cuda_libraries, may_use_gpu
from chaintag.wording import counted

ENCODER_FOLDER = "transformer"  # in the folder of a model that has one

_LFS_POINTER = b"version https://git-lfs"


def require_extra(needer: str) -> None:
    if not all(map(find_spec, ("torch", "transformers"))):
        raise ChaintagError(
            f'{needer} needs PyTorch and transformers. In the chaintag folder: pip install ".[transformers]"'
        )


def check_model(name: str, flag: str) -> None:
    """Refuse a model that is not there, without loading PyTorch or fetching more than its settings."""
    require_extra(flag)
    from chaintag.glove.hub_files import ModelFiles  # it loads NumPy, which `--help` does without

    ModelFiles(name, flag)


def load_pretrained(name: str | Path, auto_class: str = "AutoModel") -> tuple[Any, Any]:
    """The tokenizer, and the model in float32, on a GPU if there is one and the run allows it."""
    if may_use_gpu():
        check_cuda_libraries()  # PyTorch may not even import
    import torch
    import transformers

    place = str(path) if (path := Path(name).expanduser()).exists() else str(name)
    advice = "If a file is cut short or damaged, copy it again."
    with refusing(f"Cannot load the transformer {name}", advice, path), _quiet_transformers():
        config = transformers.AutoConfig.from_pretrained(place, trust_remote_code=False)
        config.return_dict = True
        # `AutoModel` would add a random decoder to a `T5EncoderModel`.
        if auto_class == "AutoModel" and any(
            each.endswith("EncoderModel") for each in config.architectures or ()
        ):
            auto_class = "AutoModelForTextEncoding"
        model, report = getattr(transformers, auto_class).from_pretrained(
            place, config=config, trust_remote_code=False, dtype=torch.float32, output_loading_info=True
        )
        tokenizer = transformers.AutoTokenizer.from_pretrained(place, trust_remote_code=False)
    _check_weights(name, report, uses_decoder=not config.is_encoder_decoder or auto_class != "AutoModel")
    if len(tokenizer) <= len(tokenizer.all_special_ids):  # what transformers makes up when files are missing
        raise ChaintagError(
            f"The transformer {name} has no tokenizer. Save its tokenizer in the same folder."
        )
    return tokenizer, model.eval().to("cuda" if may_use_gpu() and torch.cuda.is_available() else "cpu")


@contextmanager
def refusing(what: str, advice: str, folder: Path | None = None) -> Iterator[None]:
    """`transformers` has no common type of error for a model that is damaged or of another kind."""
    try:
        yield
    except Exception as error:
        if is_out_of_memory(error):
            raise MemoryError(str(error)) from error
        reason = str(error).strip().partition("\n")[0][:200].rstrip(".") or type(error).__name__
        known = folder and _known_cause(folder)
        raise ChaintagError(f"{what}: {known or f'{reason}. {advice}'}") from error


def _known_cause(folder: Path) -> str | None:
    for file in sorted(folder.glob("*")):
        if file.is_file() and file.stat().st_size < 1024 and file.read_bytes().startswith(_LFS_POINTER):
            return f"{file.name} is only a Git LFS pointer. Run `git lfs pull` in that folder."
    if not find_spec("sentencepiece") and any(folder.glob("*.model")):
        return 'its tokenizer needs sentencepiece. In the chaintag folder: pip install ".[transformers]"'
    return None


def _check_weights(name: str | Path, report: dict[str, Any], uses_decoder: bool) -> None:
    """`transformers` fills the weights that a checkpoint lacks with random ones."""
    unused = {"pooler"} if uses_decoder else {"pooler", "decoder"}
    missing = sorted(key for key in report["missing_keys"] if unused.isdisjoint(key.split(".")))
    if not missing:
        return
    if any(key.startswith(("module.", "_orig_mod.")) for key in report["unexpected_keys"]):
        advice = "Its names are those of a wrapper, such as DataParallel. Save the model inside it."
    elif all(key.startswith(("classifier.", "score.")) for key in missing):
        advice = "It has no trained head. To train a teacher on it, give it as --transformer."
    else:
        advice = "Save the whole model again with save_pretrained."
    raise ChaintagError(
        f"The transformer {name} lacks {counted(len(missing), 'weight')}, such as {missing[0]}. {advice}"
    )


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
