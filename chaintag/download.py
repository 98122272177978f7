"""The cache folder, and downloads into it."""

import errno
import hashlib
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO

from chaintag.atomic import DRAFT_SUFFIX, replacing
from chaintag.errors import ChaintagError
from chaintag.installs import importing_for

TIMEOUT_SECONDS = 30  # of silence, not for the whole download
_PASSING_STATUSES = (429, 500, 502, 503, 504)
_CANNOT_WRITE = (errno.EACCES, errno.EDQUOT, errno.ENOSPC, errno.EROFS)


class DownloadError(ChaintagError):
    """A file could not be fetched whole. Callers add what the user can do without it."""


def cache_folder() -> Path:
    """`$CHAINTAG_CACHE`, else `chaintag` in the user's cache folder. It may not exist yet."""
    if chosen := os.environ.get("CHAINTAG_CACHE"):
        return Path(chosen).expanduser()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "chaintag"


@contextmanager
def locked(target: Path) -> Iterator[None]:
    """Keep other runs waiting while this one makes the cache file `target`."""
    from filelock import FileLock

    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{target}.lock"):
            yield
    except OSError as error:
        raise ChaintagError(
            f"Cannot write to {target.parent}: {error.strerror or error}. "
            "Set CHAINTAG_CACHE to a writable folder with enough free space."
        ) from error


def download(url: str, target: Path, sha256: str | None = None) -> Path:
    """Fetch `url` to `target` with a progress bar, unless it is there with the right checksum."""
    if not _is_present(target, sha256):
        with locked(target):
            if not _is_present(target, sha256):  # another run may have fetched it meanwhile
                with replacing(target, shared=True) as file:
                    found = _fetch(url, file, target.name)
                    if sha256 not in (None, found):
                        raise DownloadError(
                            f"{url} is not the expected file: its SHA-256 checksum is {found}, not {sha256}."
                        )
    return target


def _is_present(target: Path, sha256: str | None) -> bool:
    if sha256 is None or not target.is_file():
        return target.is_file()
    with target.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == sha256


def _fetch(url: str, file: BinaryIO, label: str) -> str:
    """Copy the body of `url` to `file`, and return its SHA-256."""
    import requests
    from requests.adapters import HTTPAdapter, Retry
    from tqdm import tqdm

    digest = hashlib.sha256()
    retry = Retry(
        total=4,
        connect=0,
        other=0,
        status_forcelist=_PASSING_STATUSES,
        backoff_factor=1,
        raise_on_status=False,
    )
    with _explained(url, "REQUESTS_CA_BUNDLE"), requests.Session() as session:
        session.mount("".join(url.partition("//")[:2]), HTTPAdapter(max_retries=retry))
        response = session.get(url, stream=True, timeout=TIMEOUT_SECONDS)
        response.raise_for_status()
        size = int(response.headers.get("Content-Length", 0)) or None
        with tqdm(desc=f"Downloading {label}", total=size, unit="B", unit_scale=True) as bar:
            for chunk in response.iter_content(1 << 18):
                file.write(chunk)
                digest.update(chunk)
                bar.update(response.raw.tell() - bar.n)  # Content-Length counts compressed bytes
    return digest.hexdigest()


def download_from_hub(repository: str, name: str, target: Path) -> Path:
    """Fetch a file of the Hugging Face hub to `target`, unless it is there. It resumes after a break."""
    if target.is_file():
        return target
    with importing_for("Downloading from the Hugging Face hub"):
        from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url
        from huggingface_hub.errors import HfHubHTTPError

    endpoint = os.environ.get("HF_ENDPOINT", "").rstrip("/") or None
    url = hf_hub_url(repository, name, endpoint=endpoint)
    ask = partial(get_hf_file_metadata, url, token=False, timeout=TIMEOUT_SECONDS, endpoint=endpoint)
    incoming = target.with_name(f".{target.name}{DRAFT_SUFFIX}")
    with locked(target):
        if target.is_file():  # another run has fetched it meanwhile
            return target
        shutil.rmtree(incoming, ignore_errors=True)
        try:
            with _explained(url, "SSL_CERT_FILE"):
                try:
                    remote = ask()  # without retries, which would keep a user with no network waiting
                except HfHubHTTPError as error:
                    if error.response.status_code not in _PASSING_STATUSES:
                        raise
                    remote = ask(retry_on_errors=True)
                if not (remote.commit_hash and remote.etag):
                    raise DownloadError(
                        f"{url} is not answered by the hub, but by something like a login page."
                    )
                fetched = Path(
                    hf_hub_download(repository, name, local_dir=incoming, endpoint=endpoint, token=False)
                )
            # Over plain HTTP, the library checks the size only.
            if (found := _hub_checksum(fetched, remote.etag)) != remote.etag:
                raise DownloadError(f"{url} arrived damaged: its checksum is {found}, not {remote.etag}.")
            fetched.replace(target)
        finally:
            shutil.rmtree(incoming, ignore_errors=True)
    return target


def _hub_checksum(path: Path, like: str) -> str:
    """The hub knows a large file by its SHA-256, and a small one by its name in Git."""
    digest = hashlib.sha256() if len(like) == 64 else hashlib.sha1(b"blob %d\0" % path.stat().st_size)
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: digest).hexdigest()


@contextmanager
def _explained(url: str, bundle_variable: str) -> Iterator[None]:
    """Say why a download failed. The libraries raise OSError for much that has nothing to do with writing."""
    try:
        yield
    except ChaintagError:
        raise
    except Exception as error:
        causes: list[BaseException] = [error]
        while (inner := causes[-1].__cause__ or causes[-1].__context__) and inner not in causes:
            causes.append(inner)
        said = " ".join(f"{type(each).__name__} {each}" for each in causes)
        statuses = (getattr(getattr(each, "response", None), "status_code", 0) for each in causes)
        bundle = os.environ.get(bundle_variable, "")
        lacks_bundle = url.startswith("https") and bundle and not os.access(bundle, os.R_OK)
        if lacks_bundle or re.search("SSL|TLS|certificate", said):
            cause = (
                f"the server's certificate cannot be checked ({causes[-1]}). "
                f"Set {bundle_variable} to a readable CA bundle that covers it, or unset it."
            )
        elif getattr(error, "errno", None) in _CANNOT_WRITE:
            raise
        elif status := next((status for status in statuses if status >= 400), None):
            cause = f"the server answered {status}." + " Try again later." * (status in _PASSING_STATUSES)
        elif re.search("ChunkedEncoding|RemoteProtocol|ReadError|Consistency", said):
            cause = "the connection broke before the end. Try again."
        else:
            cause = f"no connection ({type(causes[-1]).__name__}). Check the network."
        raise DownloadError(f"Cannot download {url}: {cause}") from error
