"""The files of a Hugging Face model, in a folder or on the hub."""

import os
import re
from pathlib import Path

from chaintag.errors import ChaintagError
from chaintag.installs import importing_for

_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_VECTOR_FILE = re.compile(r"\.(txt|vec|bin|gz|zst|zip)(/|$)", re.IGNORECASE)


def is_hub_name(value: str, folder: Path = Path()) -> bool:
    """Whether `--vectors OWNER/NAME` means a model on the hub, and not a path from `folder`."""
    owner = value.partition("/")[0]
    return bool(_HUB_NAME.fullmatch(value)) and not (
        _VECTOR_FILE.search(value) or os.path.exists(folder / owner)
    )


class ModelFiles:
    """It refuses a model that is not there, and fetches only `config.json` until more is asked for."""

    def __init__(self, name: str, flag: str) -> None:
        self.name, self._flag, self.folder = name, flag, Path(name).expanduser()
        self._is_on_hub = not os.path.exists(self.folder)
        if self._is_on_hub:
            if (config := self._download("config.json")) is None:
                raise self._not_on_hub()
            self.folder = config.parent
        elif not (self.folder / "config.json").is_file():
            raise ChaintagError(f"{flag} {name} has no config.json. Give the folder of a Hugging Face model.")

    def find(self, *files: str) -> Path | None:
        """The first of these that the model has. One on this machine is preferred, to spare the network."""
        for file in files:
            if (path := self.folder / file).is_file():
                return path
        return next(filter(None, map(self._download, files)), None) if self._is_on_hub else None

    def _download(self, file: str) -> Path | None:
        with importing_for("A model from the Hugging Face hub"):
            from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache

        try:
            return Path(hf_hub_download(self.name, file))
        except errors.HFValidationError:
            raise ChaintagError(
                f"{self._flag} {self.name} is no folder, and no name of a Hugging Face model."
            ) from None
        except (OSError, errors.EntryNotFoundError) as error:
            answer = error if isinstance(error, errors.HfHubHTTPError) else error.__cause__
            status = getattr(getattr(answer, "response", None), "status_code", 0)
            # The cache remembers which files a model lacks, which serves a run without a network.
            if status == 404 or try_to_load_from_cache(self.name, file) is not None:
                return None
            if status in (401, 403):
                raise self._not_on_hub() from None
            raise ChaintagError(
                f"{self._flag} {self.name} is not on this machine, and Hugging Face cannot be reached. "
                "Check the network, or give the folder of a copy."
            ) from None

    def _not_on_hub(self) -> ChaintagError:
        return ChaintagError(
            f"{self._flag} {self.name} is no folder, and Hugging Face has no such model for you. "
            "Check the name; a private or gated model needs HF_TOKEN."
        )
