"""The routes of the API, and the demo page."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import Any

from fastapi import FastAPI, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from fastapi.responses import FileResponse, Response
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline

import chaintag
from chaintag.errors import ChaintagError
from chaintag.model.tagging.annotation import TaggedSentence
from chaintag.server import label_studio, schema
from chaintag.server.batching import (
    PLAIN_TAGGING,
    Batcher,
    Document,
    Masking,
    Overloaded,
    Tagging,
    Task,
    size_of,
)
from chaintag.server.body_limit import BodyLimit
from chaintag.server.responses import json_response
from chaintag.tagger import Tagger

_STATIC = Path(__file__).parent / "static"
_PAGE_HEADERS = {"Content-Security-Policy": "default-src 'self'; base-uri 'none'"}
_WARM_UP_TEXT = "Ada Lovelace met Charles Babbage in London in 1833. Babbage didn't finish his engine."
_EXAMPLES = {  # by the end of a route
    "tag": '{"text": "I love Paris"} or {"tokens": [["I", "love", "Paris"]]}',
    "mask": '{"text": "I love Paris", "threshold": 0.02}',
    "batch": '{"texts": ["I love Paris"]}',
}
_REFUSALS: dict[int | str, dict[str, Any]] = {
    status: {"model": schema.Problem, "description": description}
    for status, description in {
        413: f"More than {schema.MAX_CHARACTERS:,} characters, or {schema.MAX_BODY_BYTES:,} bytes",
        415: "The Content-Type is not application/json",
        422: "Malformed JSON, or a wrong field",
        503: "Too much text is waiting; try again",
    }.items()
}


def create_app(tagger: Tagger, allowed_hosts: Sequence[str] = ("*",)) -> FastAPI:
    """An ASGI application for `tagger`, which has been warmed up when this returns."""
    batcher = Batcher(tagger)
    batcher.submit([_WARM_UP_TEXT, "Paris"]).result()  # no n-best, which would load Numba for everyone

    app = FastAPIOffline(
        title="chaintag",
        version=chaintag.__version__,
        description="Tags, entities and confidences for text. The demo page is at `/`.",
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None, "tryItOutEnabled": True},
        exception_handlers={RequestValidationError: _refuse_malformed, 500: _report_failure},
    )
    app.state.batcher = batcher
    app.add_middleware(BodyLimit, by_path=label_studio.BODY_LIMITS)
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=allowed_hosts, www_redirect=False)
    app.mount("/static", StaticFiles(directory=_STATIC))

    @app.post("/tag", response_model=schema.TaggedDocument, responses=_REFUSALS)
    async def tag(body: schema.TagRequest, request: Request) -> Response:
        """Tag one document. Its sentences are context for one another."""
        (document,) = await _tagged(batcher, request, [body.text or body.tokens or ""], body)
        return json_response(document)

    @app.post("/tag/batch", response_model=schema.TaggedBatch, responses=_REFUSALS)
    async def tag_batch(body: schema.BatchRequest, request: Request) -> Response:
        """Tag many texts, each as a document of its own."""
        return json_response({"documents": await _tagged(batcher, request, body.texts, body)})

    @app.post("/mask", response_model=schema.Masked, responses=_REFUSALS)
    async def mask(body: schema.MaskRequest, request: Request) -> Response:
        """Replace entities, e-mail addresses, phone numbers and the like by their types."""
        texts = [body.text or ""] if body.texts is None else body.texts
        _check_size(texts)
        types = None if body.types is None else tuple(body.types)
        task = Masking(body.threshold, types, body.pseudonyms, tuple(body.patterns.items()))
        masked = await _queued(batcher, request, texts, task)
        return json_response({"text": masked[0]} if body.texts is None else {"texts": masked})

    @app.get("/model")
    async def model() -> schema.ModelSummary:
        """The kind of tagger, and the tags that it gives."""
        info = tagger.info
        return schema.ModelSummary(tagger=info.tagger, labels=info.labels, has_entities=info.has_entities)

    @app.get("/health")
    async def health() -> schema.Health:
        """Answers once the model is loaded and warm, and while it is busy too."""
        return schema.Health()

    app.include_router(label_studio.routes(tagger.info, partial(_queued, batcher)))

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        return FileResponse(_STATIC / "index.html", headers=_PAGE_HEADERS)

    return app


async def _tagged(
    batcher: Batcher,
    request: Request,
    documents: Sequence[Document],
    body: schema.TagRequest | schema.BatchRequest,
) -> list[dict[str, Any]]:
    _check_size(documents)
    tagged = await _queued(batcher, request, documents, Tagging(body.nbest, body.threshold))
    return [{"sentences": list(map(TaggedSentence.to_json, sentences))} for sentences in tagged]


def _check_size(documents: Sequence[Document]) -> None:
    if (size := size_of(documents)) > schema.MAX_CHARACTERS:
        raise HTTPException(
            413,
            f"The request has {size:,} characters of text, and the limit is {schema.MAX_CHARACTERS:,}. "
            + schema.SEND_LESS,
        )


async def _queued(
    batcher: Batcher, request: Request, documents: Sequence[Document], task: Task = PLAIN_TAGGING
) -> Any:
    try:
        return await _unless_client_leaves(batcher.submit(documents, task), request)
    except Overloaded:
        raise HTTPException(503, "The server is too busy. Try again.", {"Retry-After": "5"}) from None
    except ChaintagError as error:
        raise HTTPException(422, str(error)) from None


async def _unless_client_leaves(job: Future[Any], request: Request) -> Any:
    """The job's result. If the client hangs up first, the job is withdrawn."""
    result = asyncio.wrap_future(job)
    leaving = asyncio.ensure_future(request.receive())  # the body has been read: all that can follow is this
    leaving.add_done_callback(lambda _: result.cancel())
    try:
        return await result
    except asyncio.CancelledError:
        if not leaving.done():
            raise
        raise HTTPException(499, "The client has gone.") from None  # nginx's code for it; nobody reads it
    finally:
        leaving.cancel()


async def _report_failure(request: Request, error: Exception) -> Response:
    return json_response({"detail": "The tagger failed. The server's log says why."}, 500)


async def _refuse_malformed(request: Request, error: RequestValidationError) -> Response:
    """One short message, where FastAPI would send the whole input back."""
    if isinstance(error.body, bytes):
        return json_response({"detail": "Send JSON, with the header Content-Type: application/json."}, 415)
    faults = []
    for fault in error.errors()[:3]:
        if fault["type"] == "json_invalid":
            faults.append(f"The body is not JSON: {fault['ctx']['error']}, at character {fault['loc'][1]}")
        else:
            place = ".".join(map(str, fault["loc"][1:]))[:60] or "body"
            faults.append(f"{place}: {fault['msg'].removeprefix('Value error, ')}")
    example = _EXAMPLES.get(request.url.path.rpartition("/")[2])
    advice = f" A request looks like {example}." if example else ""
    return json_response({"detail": f"{'; '.join(faults)}.{advice}"}, 422)
