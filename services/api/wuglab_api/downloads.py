"""Responses that are files."""

from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

from fastapi import Response
from fastapi.responses import StreamingResponse

_MEDIA_TYPES = {
    ".csv": "text/csv",
    ".html": "text/html",
    ".parquet": "application/vnd.apache.parquet",
    ".txt": "text/plain",
    ".zip": "application/zip",
}


def describe_file_response(suffix: str) -> dict[str, Any]:
    """Return the route decorator's arguments that declare a response with the media type of `suffix`."""
    return {"response_class": Response, "responses": {200: {"content": {_MEDIA_TYPES[suffix]: {}}}}}


def build_download_response(content: bytes | Iterator[bytes], filename: str) -> Response:
    """Return `content` as an attachment. `filename` is not escaped: build it from ids, never from user input."""
    headers = {"Content-Disposition": f'attachment; filename="{filename}"'}
    media_type = _MEDIA_TYPES[PurePath(filename).suffix]
    if isinstance(content, bytes):
        return Response(content, media_type=media_type, headers=headers)
    return StreamingResponse(content, media_type=media_type, headers=headers)
