"""Models on the Hugging Face hub, as `hf://OWNER/NAME[@REVISION][/FOLDER]`. Needs the extra `hub`."""

import posixpath
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from chaintag.errors import ChaintagError
from chaintag.installs import importing_for

_SCHEME = "hf://"
# These hold only data. A SavedModel is a program, which can read and write files, so none is fetched.
_NEURAL_FILES = ("model.onnx",)
_CLASSICAL_FILES = ("parameters.npz", "vocabulary.json")


def is_uri(model: object) -> bool:
    return isinstance(model, str) and model.startswith(_SCHEME)


def fetch(uri: str) -> tuple[Path, tuple[str, ...]]:
    """The model's folder in the hub's cache, and the files that it was given."""
    from chaintag.model.core.families import TAGGERS
    from chaintag.model.saving import storage

    with importing_for(uri):
        from huggingface_hub import errors, hf_hub_download
        from huggingface_hub.utils import parse_hf_uri

    try:
        place = parse_hf_uri(uri)
    except errors.HfUriError:
        place = None
    if place is None or place.type != "model" or ".." in place.path_in_repo.split("/"):
        raise ChaintagError(f"{uri} names no model. Write hf://OWNER/NAME, or hf://OWNER/NAME@REVISION.")

    def download(name: str, revision: str | None) -> Path:
        with _explained(uri, name, errors):
            path = posixpath.join(place.path_in_repo, name)
            return Path(hf_hub_download(place.id, path, revision=revision, library_name="chaintag"))

    folder = download(storage.INFO_FILE, place.revision).parent
    record = storage.stored_record(folder)
    if record is None:
        raise ChaintagError(f"{uri} is not a chaintag model: its {storage.INFO_FILE} is another program's.")
    is_classical = TAGGERS.get(str(record.get("tagger"))) == "classical"
    needed = _CLASSICAL_FILES if is_classical else _NEURAL_FILES
    if not is_classical and isinstance(record.get("files"), dict) and needed[0] not in record["files"]:
        raise ChaintagError(
            f"{uri} has no model.onnx, and runs only as a SavedModel, which is a program. If you trust its "
            f"author, fetch it with `hf download {place.id} --local-dir FOLDER`, and give that folder."
        )
    # The cache keeps a folder for each commit. Asking for that one mixes in nothing of a later upload.
    commit = [folder, *folder.parents][len(Path(place.path_in_repo).parts)].name
    for name in needed:
        download(name, commit)
    return folder, (storage.INFO_FILE, *needed)


@contextmanager
def _explained(uri: str, name: str, errors: Any) -> Iterator[None]:
    try:
        yield
    except errors.RevisionNotFoundError:
        raise ChaintagError(f"{uri}: the repository has no such branch, tag or commit.") from None
    except errors.RemoteEntryNotFoundError:
        raise ChaintagError(
            f"{uri} has no {name}, so it is no chaintag model. Upload the folder of `chaintag export`."
        ) from None
    except errors.RepositoryNotFoundError:
        raise ChaintagError(
            f"Hugging Face has no model {uri} for you. Check the name; a private or gated one needs HF_TOKEN."
        ) from None
    except errors.HTTPError as error:
        raise ChaintagError(f"Cannot fetch {uri}: {str(error).strip().splitlines()[0]:.200}") from None
    except errors.LocalEntryNotFoundError:
        raise ChaintagError(
            f"{uri} is not on this machine, and Hugging Face cannot be reached. Check the network and "
            "HF_HUB_OFFLINE, or give the folder of a copy."
        ) from None
