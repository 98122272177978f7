"""A chat server's address, and a client that sends it only the credentials that are meant for it."""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from chaintag.environment import variables
from chaintag.errors import ChaintagError
from chaintag.installs import importing_for

if TYPE_CHECKING:
    from openai import OpenAI

KEY, KEY_URL = "OPENAI_API_KEY", "OPENAI_BASE_URL"
_OPENAI = "https://api.openai.com/v1"
_LOOPBACK = re.compile(r"localhost|127(\.\d+){3}|::1")


class Endpoint:
    def __init__(self, url: str) -> None:
        # No message repeats a URL that has not passed these checks, since it may hold a key.
        if (origin := _origin(url)) is None:
            raise ChaintagError("The URL of --teacher is malformed. Give one like http://localhost:8080/v1.")
        parts = urlsplit(url)
        if "@" in parts.netloc or parts.query or parts.fragment:
            raise ChaintagError(
                f"The URL of --teacher may hold no user, password or query. Give a key in {KEY}, "
                f"and its server in {KEY_URL}."
            )
        self.url = url.rstrip("/").removesuffix("/chat/completions")
        self.host = parts.netloc
        self._is_local = bool(_LOOPBACK.fullmatch(origin[1]))
        self._owns_variables = origin == _origin(os.environ.get(KEY_URL) or _OPENAI)
        self.key = os.environ.get(KEY, "").strip() if self._owns_variables else ""
        if not re.fullmatch("[!-~]*", self.key):
            raise ChaintagError(f"{KEY} holds white space or a character outside ASCII. Copy the key again.")

    def client(self) -> OpenAI:
        """Left alone, it sends OpenAI's key and headers to any host, and follows redirects with the text."""
        with importing_for("An LLM as the teacher"):
            import openai
        with variables(**({} if self._owns_variables else {"OPENAI_CUSTOM_HEADERS": ""})):
            client = openai.OpenAI(
                base_url=self.url,
                api_key=self.key or "none",  # the client wants one, and a server without keys ignores it
                max_retries=0,
                # A proxy from the environment would take text for this machine elsewhere.
                http_client=openai.DefaultHttpxClient(follow_redirects=False, trust_env=not self._is_local),
            )
        client.admin_api_key = None
        if not self._owns_variables:
            client.organization = client.project = None
        return client

    def key_advice(self) -> str:
        if self.key:
            return f"Check {KEY}."
        if self._owns_variables:
            return f"Set {KEY}."
        return f"No key was sent. Set {KEY} to this server's key, and {KEY_URL} to {self.url}."


def _origin(url: str) -> tuple[str, str, int] | None:
    try:
        parts = urlsplit(url)
        port = parts.port or (443 if parts.scheme == "https" else 80)
    except ValueError:
        return None
    return (parts.scheme, parts.hostname, port) if parts.hostname and not re.search(r"[\s\\]", url) else None
