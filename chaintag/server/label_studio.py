"""The routes that make the server an ML backend of Label Studio. `/health` is the API's own."""

import json
import logging
import zlib
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import asdict
from functools import lru_cache
from typing import Any

from fastapi import APIRouter, HTTPException, Request
from fastapi.responses import Response
from pydantic import BaseModel, Field

from chaintag.errors import ChaintagError
from chaintag.integrations.label_studio import Target, TextField, prediction, text_fields
from chaintag.model.core.info import ModelInfo
from chaintag.model.tagging.annotation import Entity, TaggedSentence
from chaintag.server.batching import BATCH_CHARACTERS, Tagged
from chaintag.server.responses import json_response

log = logging.getLogger(__name__)

# Label Studio sends all the tasks that a user selects in one request, each with its annotations.
BODY_LIMITS = {"/predict": 64 << 20, "/webhook": 64 << 20}
MAX_TASK_CHARACTERS = 1_000_000


class Setup(BaseModel):
    project: str = ""
    label_config: str = Field(alias="schema")


class Task(BaseModel):
    data: dict[str, Any]


class Predict(BaseModel):
    project: str = ""
    label_config: str
    tasks: list[Task] = Field(fail_fast=True)


def routes(info: ModelInfo, tag: Callable[[Request, Sequence[str]], Awaitable[Tagged]]) -> APIRouter:
    router = APIRouter(tags=["Label Studio"])
    # Label Studio asks again for a task only if the version is new.
    version = f"chaintag-{zlib.crc32(json.dumps(asdict(info), default=str).encode()):08x}"

    @lru_cache(maxsize=256)
    def report_once(project: str, message: str) -> None:
        log.warning(f"Label Studio's project {project.partition('.')[0]!r:.40}: {message}")

    def fields_of(body: Setup | Predict) -> list[TextField]:
        try:
            fields = text_fields(body.label_config, info.types)
        except ChaintagError as error:
            report_once(body.project, str(error))  # Label Studio shows only the status
            raise HTTPException(422, str(error)) from None
        if lacking := [name for name in info.types if not any(name in each.targets for each in fields)]:
            report_once(
                body.project,
                f"no label for {', '.join(lacking)}, so these are left out. Add each as a <Label>, or "
                f'name it in one that is there: predicted_values="{lacking[0]}".',
            )
        return fields

    def text_of(body: Predict, task: Task, field: TextField) -> str | None:
        text = field.text_of(task.data)
        if text is None or len(text) > MAX_TASK_CHARACTERS:
            fault = "no text" if text is None else f"over {MAX_TASK_CHARACTERS:,} characters"
            report_once(body.project, f"a task with {fault} in {field.key!r:.60} gets no prediction there.")
            return None
        return text

    @router.post("/setup")
    async def setup(body: Setup) -> dict[str, str]:
        """Checks a project's labelling configuration, and gives the model's version."""
        fields_of(body)
        return {"model_version": version}

    @router.post("/predict")
    async def predict(body: Predict, request: Request) -> Response:
        """A prediction for each task."""
        fields = fields_of(body)
        texts = [[text_of(body, task, field) for field in fields] for task in body.tasks]
        results: list[Any] = []
        for batch in _batches(texts):
            tagged = iter(await tag(request, [text or "" for task in batch for text in task]))
            for task in batch:
                spans: list[tuple[Entity, Target]] = []
                sentences: list[TaggedSentence] = []
                for (_, targets), own in zip(fields, tagged, strict=False):
                    spans += [
                        (each, targets[each.label]) for each in _spans(own, info) if each.label in targets
                    ]
                    sentences += own
                results.append(prediction(spans, sentences, version) if set(task) != {None} else [])
        return json_response({"results": results})

    @router.get("/versions")
    async def versions() -> dict[str, list[str]]:
        return {"versions": [version]}

    @router.post("/webhook")
    async def webhook() -> dict[str, str]:
        """Label Studio sends every event of a project here. The server does not train, and ignores them."""
        return {}

    return router


def _batches(tasks: list[list[str | None]]) -> Iterator[list[list[str | None]]]:
    """A batch at a time goes into the queue, so that other clients get their turns."""
    batch, size = [], 0
    for task in tasks:
        batch.append(task)
        size += sum(len(text or "") + 1 for text in task)
        if size >= BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _spans(sentences: list[TaggedSentence], info: ModelInfo) -> Iterator[Entity]:
    """The entities, or each token with its plain tag."""
    for each in sentences:
        if info.has_entities:
            yield from each.entities
        else:
            rows = zip(each.tokens, each.tags, each.offsets, each.confidence, strict=True)
            yield from (Entity(token, tag, *offsets, confidence) for token, tag, offsets, confidence in rows)
