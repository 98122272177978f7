"""Keeps what a model has seen out of its folder, where even hashes could be tested by guessing.

The words, entities and sentences lie encrypted in the user's cache, and the folder holds only the key.
So evaluation has them where the model was trained, and neither half says anything without the other.
"""

import hashlib
import json
import logging
from pathlib import Path

import numpy as np

from chaintag.atomic import replacing
from chaintag.download import cache_folder
from chaintag.errors import ChaintagError
from chaintag.model.core.seen import Seen, StoredSeen

log = logging.getLogger(__name__)

KEY_FILE = "seen.key"
PLAIN_FILE = "seen.json"  # of formats 1 and 2


def write_seen(seen: Seen, folder: Path) -> None:
    content = json.dumps(seen.to_json()).encode()
    key = hashlib.sha256(content).digest()  # so no key ever encrypts two texts, and equal runs share a file
    (folder / KEY_FILE).write_bytes(key)
    entry = _entry(key)
    try:
        entry.parent.mkdir(0o700, parents=True, exist_ok=True)
        with replacing(entry) as file:
            file.write(_crypt(content, key))
    except OSError as error:
        log.info(
            f"Cannot write in {entry.parent} ({error.strerror}), so `evaluate` will not tell seen words "
            "from unseen ones. CHAINTAG_CACHE names another folder."
        )


def read_seen(folder: Path) -> Seen | None:
    """None for an export, and for a model that was trained elsewhere."""
    if (folder / PLAIN_FILE).exists():
        damaged = f"The model in {folder} is damaged ({PLAIN_FILE} is malformed). Copy it again."
        return StoredSeen((folder / PLAIN_FILE).read_bytes(), ChaintagError(damaged))
    try:
        key = (folder / KEY_FILE).read_bytes()
        encrypted = _entry(key).read_bytes()
    except (OSError, RuntimeError):  # the latter where the user has no home folder
        return None
    damaged = f"{_entry(key)} is damaged. Delete it: only the scores of seen and unseen words need it."
    return StoredSeen(encrypted, ChaintagError(damaged), lambda content: _crypt(content, key))


def _entry(key: bytes) -> Path:
    return cache_folder() / "seen" / hashlib.sha256(b"name" + key).hexdigest()[:32]


def _crypt(content: bytes, key: bytes) -> bytes:
    """Encrypts and decrypts, with SHAKE as a stream cipher."""
    stream = hashlib.shake_256(key).digest(len(content))
    return (np.frombuffer(content, np.uint8) ^ np.frombuffer(stream, np.uint8)).tobytes()
