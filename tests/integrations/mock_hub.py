"""The part of the Hugging Face hub that serves files, on loopback."""

import hashlib
from contextlib import contextmanager

import pytest

from tests.file_server import serve_files


class _Hub:
    def __init__(self, repositories):
        self.repositories = repositories  # {name: {revision: folder}}; None for a hub that is down

    def get(self, path):
        name, _, rest = path[1:].partition("/resolve/")
        revision, _, file = rest.partition("/")
        if self.repositories is None:
            return _refusal(500, "Down")
        if name not in self.repositories:
            return _refusal(401, "RepoNotFound")
        commits = {key: commit_of(folder) for key, folder in self.repositories[name].items()}
        key = next((key for key, commit in commits.items() if revision in (key, commit)), None)
        if key is None:
            return _refusal(404, "RevisionNotFound")
        if not (found := self.repositories[name][key] / file).is_file():
            return _refusal(404, "EntryNotFound")
        body = found.read_bytes()
        headers = {"X-Repo-Commit": commits[key], "ETag": f'"{hashlib.sha256(body).hexdigest()}"'}
        return lambda handler: handler.answer(200, body, headers)


def commit_of(folder):
    return hashlib.sha1(str(folder).encode()).hexdigest()


def _refusal(status, code):
    return lambda handler: handler.answer(status, headers={"X-Error-Code": code})


@contextmanager
def mock_hub(repositories, cache):
    """Points the hub's library at the mock and at an empty cache. Yields the paths that are asked for."""
    constants = pytest.importorskip("huggingface_hub.constants")
    with serve_files(_Hub(repositories)) as (url, asked), pytest.MonkeyPatch.context() as patch:
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, url)
        settings = {
            "ENDPOINT": url,
            "HUGGINGFACE_CO_URL_TEMPLATE": template,
            "HF_HUB_CACHE": str(cache),
            "HF_HUB_OFFLINE": False,
            "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
            "HF_HUB_DISABLE_TELEMETRY": True,
        }
        for name, value in settings.items():
            patch.setattr(constants, name, value)
        patch.setenv("no_proxy", "127.0.0.1")
        yield asked
