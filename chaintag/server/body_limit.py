"""Refuses an oversized request body in the API's own JSON, where Starlette's limit answers in plain text."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from chaintag.server.schema import MAX_BODY_BYTES, SEND_LESS

LINGER_SECONDS = 5


class BodyLimit:
    """Middleware that hands the application a whole body, or nothing. `by_path` has other limits."""

    def __init__(self, app: ASGIApp, by_path: Mapping[str, int]) -> None:
        self.app, self.by_path = app, by_path

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        limit = self.by_path.get(scope["path"].removeprefix(scope.get("root_path", "")), MAX_BODY_BYTES)
        declared = int(Headers(scope=scope).get("content-length", 0))
        body, more = bytearray(), True
        while more:
            if declared <= limit:
                message = await receive()
                if message["type"] == "http.disconnect":
                    return
                body += message.get("body", b"")
                more = message.get("more_body", False)
            if max(declared, len(body)) > limit:
                return await _refuse(receive, send, more, limit)
        unread = [{"type": "http.request", "body": bytes(body)}]

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        await self.app(scope, receive_again, send)


async def _refuse(receive: Receive, send: Send, more: bool, limit: int) -> None:
    answer = JSONResponse({"detail": f"The body is over the limit of {limit:,} bytes. {SEND_LESS}"})
    await send({"type": "http.response.start", "status": 413, "headers": answer.raw_headers})
    await send({"type": "http.response.body", "body": answer.body, "more_body": True})
    # Many clients read only once they have sent all. Closing before that would give them a broken pipe.
    with suppress(TimeoutError):
        async with asyncio.timeout(LINGER_SECONDS):
            while more:
                more = (await receive()).get("more_body", False)
    await send({"type": "http.response.body"})
