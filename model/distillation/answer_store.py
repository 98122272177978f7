"""What `chaintag label` keeps between runs: an LLM's answers, and the checksums of the files that it wrote.

The file has a `[checksum, value]` a line, and only grows. It holds none of the text: entities are offsets.
"""

import hashlib
import json
import os
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

STORE_FILE = ".chaintag-answers.jsonl"


def checksum(value: Any) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


def open_private(path: str | Path, flags: int) -> int:
    """An opener that makes a new file readable by its owner alone."""
    return os.open(path, flags, 0o600)


class AnswerStore:
    def __init__(self, folder: Path) -> None:
        """It also reads the working directory's, where a run without an output has kept its answers."""
        self.path = folder / STORE_FILE
        self.values: dict[str, Any] = {}
        self._lock = threading.Lock()
        for path in dict.fromkeys([Path(STORE_FILE).resolve(), self.path.resolve()]):
            # One that is another user's stops the run only if this one has to write to it.
            with suppress(FileNotFoundError, PermissionError), path.open("rb") as file:
                for line in file:
                    with suppress(ValueError, TypeError):  # a kill may have cut the line short
                        key, value = json.loads(line)
                        self.values[key] = value

    def create(self) -> None:
        """Fail now if nothing can be kept."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        os.close(open_private(self.path, os.O_WRONLY | os.O_CREAT))

    def keep(self, key: str, value: Any) -> None:
        with self._lock, open(self.path, "ab", opener=open_private) as file:
            # The line break comes first, to end a line that was cut short.
            file.write(b"\n" * bool(file.tell()) + json.dumps([key, value]).encode())
            self.values[key] = value
