"""One request to a chat server: its retries, the parameters that the server takes, and its failures."""

from __future__ import annotations

import json
import logging
import random
import re
import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from chaintag.errors import ChaintagError
from chaintag.model.distillation.llm.endpoint import Endpoint
from chaintag.wording import excerpt

if TYPE_CHECKING:
    from openai import APIStatusError

log = logging.getLogger(__name__)

Message = dict[str, str]

REFUSED, CUT_OFF, MALFORMED, TOO_LONG = "refused", "cut off", "malformed", "too long for the model"
FIRST_WAIT = 0.5  # seconds; each further wait is twice as long
_RETRIES, _RATE_LIMIT_RETRIES = 5, 8  # the second outlasts a limit for each minute
_LONGEST_WAIT = 300
_FORMAT = "response.?format|json|schema|grammar|structured"
# Parameters that some servers reject, by the words with which they do. Of each group, the first goes first.
_PARAMETERS = (
    {"json_schema": _FORMAT, "json_object": _FORMAT},
    {"max_tokens": "max_tokens", "max_completion_tokens": "max_completion_tokens"},
    {"temperature": "temperature"},
)
# What a 400 may say of one passage.
_PASSAGE_FAULTS = {
    "content.?(filter|policy|management)|invalid_prompt": REFUSED,
    "json_validate_failed": MALFORMED,
    "context.(length|size|window)|too (long|large)": TOO_LONG,
}


class Unusable(Exception):
    """The model's answer is no list of entities. The message is a reason, such as `REFUSED`."""


class Unanswered(ChaintagError):
    """The server gave no answer to this request, though it may to others."""


class Chat:
    """Threads may share one. Retries are made here, since the client's would also retry a wrong URL."""

    def __init__(self, endpoint: Endpoint, model: str, schema: dict[str, Any]) -> None:
        self._endpoint, self._model, self._schema = endpoint, model, schema
        self._client = endpoint.client()
        self._rejected: set[str] = set()
        self._has_connected = self._has_answered = False
        self._lock = threading.Lock()
        self.stop = threading.Event()  # ends all waiting
        self.input_tokens = self.output_tokens = 0

    def close(self) -> None:
        self._client.close()

    def ask(self, messages: Sequence[Message], max_tokens: int, is_greedy: bool) -> str:
        import openai

        failures = 0
        while not self.stop.is_set():
            sent = self._parameters(max_tokens, is_greedy)
            request: dict[str, Any] = {"model": self._model, "messages": messages}
            request |= {name: value for parameter in sent.values() for name, value in parameter.items()}
            try:
                response = self._client.chat.completions.with_raw_response.create(**request)
            except openai.APIConnectionError as error:
                failures += 1
                if not self._has_connected or failures > _RETRIES:
                    cause = self._quoted(str(error.__cause__ or "") or error.message)
                    raise ChaintagError(
                        f"No answer from {self._endpoint.url}: {cause}. Check the URL and the server."
                    ) from None
                self._wait(failures, "")
            except openai.APIStatusError as error:
                self._has_connected = True
                if not self._drops_parameter(error, list(sent)):
                    failures += 1
                    self._raise_unless_transient(error, failures)
                    self._wait(failures, error.response.headers.get("retry-after", ""))
            else:
                self._has_connected = True
                return self._content(response.text)
        raise Unanswered("The run was stopped.")

    def _parameters(self, max_tokens: int, is_greedy: bool) -> dict[str, dict[str, Any]]:
        schema = {"name": "entities", "strict": True, "schema": self._schema}
        values: dict[str, dict[str, Any]] = {
            "json_schema": {"response_format": {"type": "json_schema", "json_schema": schema}},
            "json_object": {"response_format": {"type": "json_object"}},
            "max_tokens": {"max_tokens": max_tokens},
            "max_completion_tokens": {"max_completion_tokens": max_tokens},
            "temperature": {"temperature": 0} if is_greedy else {},
        }
        left = ([name for name in group if name not in self._rejected] for group in _PARAMETERS)
        return {names[0]: values[names[0]] for names in left if names and values[names[0]]}

    def _drops_parameter(self, error: APIStatusError, sent: list[str]) -> bool:
        """Whether the request may pass without one of the parameters that were `sent`."""
        said = error.response.text.lower()
        # Some servers crash on a schema, in place of rejecting it.
        is_crash = error.status_code == 500 and re.search("response.?format|json.?schema|grammar", said)
        if not (is_crash or error.status_code in (400, 422, 501)) or "json_validate_failed" in said:
            return False
        patterns = {name: pattern for group in _PARAMETERS for name, pattern in group.items()}
        blamed = [name for name in sent if re.search(patterns[name], said)]
        if self._has_answered:  # so it takes the format, whatever it says of this passage
            blamed = [name for name in blamed if name not in _PARAMETERS[0]]
        elif not blamed and not re.search("|".join(["model|key|auth", *_PASSAGE_FAULTS]), said):
            blamed = [name for name in sent if name in _PARAMETERS[0]]
        if blamed[:1] == ["json_schema"]:
            log.info(
                f"{self._endpoint.host} rejects a JSON schema, so only the prompt gives the answer's form."
            )
        self._rejected.update(blamed[:1])
        return bool(blamed)

    def _raise_unless_transient(self, error: APIStatusError, failures: int) -> None:
        status, said, endpoint = error.status_code, error.response.text.lower(), self._endpoint
        if status in (401, 403) or (status == 400 and re.search("api.?key", said)):
            # Its message is not shown, since some repeat a part of the key.
            raise ChaintagError(f"{endpoint.host} denies access (HTTP {status}). {endpoint.key_advice()}")
        if 300 <= status < 400:
            raise ChaintagError(
                f"{endpoint.url} redirects (HTTP {status}), and the text goes only where you say. "
                "Give --teacher the server's final URL."
            )
        message = error.body.get("message") if isinstance(error.body, dict) else None
        answered = (
            f"{endpoint.url} answered HTTP {status}, {self._quoted(str(message or error.response.text))}."
        )
        if status == 402 or (status == 429 and "insufficient_quota" in said):
            raise ChaintagError(f"{answered} Check the account's credit.")
        if status == 429:
            if failures > _RATE_LIMIT_RETRIES:
                raise ChaintagError(f"{answered} Try again later, or with a lower --parallel.")
        elif status == 408 or (status >= 500 and status != 501):
            if failures > _RETRIES:
                raise Unanswered(f"{answered} Try again later.")
        elif status in (400, 413, 422):
            for pattern, reason in _PASSAGE_FAULTS.items():
                if re.search(pattern, said):
                    raise Unusable(reason)
            raise Unanswered(f"{answered} Check --teacher-model.")
        else:
            raise ChaintagError(f"{answered} Check --teacher-model, and the URL, which mostly ends in /v1.")

    def _wait(self, failures: int, retry_after: str) -> None:
        asked = float(retry_after) if re.fullmatch(r"[0-9]+(\.[0-9]+)?", retry_after) else 0
        if asked > _LONGEST_WAIT:
            raise ChaintagError(
                f"{self._endpoint.host} asks for a wait of {asked:,.0f} seconds. Try again then."
            )
        self.stop.wait(max(asked, FIRST_WAIT * 2 ** (failures - 1) * random.uniform(0.75, 1)))

    def _content(self, body: str) -> str:
        try:
            completion = json.loads(body)
        except ValueError:
            completion = None
        match completion:
            case {"usage": {"prompt_tokens": int(read), "completion_tokens": int(written)}}:
                with self._lock:
                    self.input_tokens += read
                    self.output_tokens += written
        match completion:
            case {"choices": [dict(choice), *_]}:
                self._has_answered = True
                return _text_of(choice)
        raise Unanswered(
            f"{self._endpoint.url} answered {self._quoted(body)}, which is no chat completion. "
            "Check the URL, which mostly ends in /v1."
        )

    def _quoted(self, said: str) -> str:
        key = self._endpoint.key
        return excerpt(" ".join((said.replace(key, "***") if key else said).split()), 160)


def _text_of(choice: dict[str, Any]) -> str:
    match choice:
        case {"finish_reason": "length"}:
            raise Unusable(CUT_OFF)
        case {"finish_reason": "content_filter" | "refusal"}:
            raise Unusable(REFUSED)
        case {"message": {"refusal": str(refusal)}} if refusal:
            raise Unusable(REFUSED)
        case {"message": {"content": str(content)}}:
            return content
    raise Unusable(MALFORMED)
