"""Answers in JSON, without FastAPI's slow check of each value against its model."""

import json

from fastapi.responses import Response
from pydantic_core import PydanticSerializationError, to_json


def json_response(value: object, status: int = 200) -> Response:
    try:
        body = to_json(value, ensure_ascii=True)
    except PydanticSerializationError:  # half a surrogate pair, which only the slower encoder escapes
        body = json.dumps(value, separators=(",", ":")).encode()
    return Response(body, status, media_type="application/json")
