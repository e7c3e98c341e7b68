"""Builds the requests that both clients send."""

import io
import os
import uuid
from collections.abc import Iterator, Sequence
from typing import BinaryIO, TypedDict

from headrace._values import encode
from headrace.executor.v1.files_pb2 import UploadFileRequest
from headrace.executor.v1.runs_pb2 import StartRunRequest

_CHUNK_SIZE = 256 << 10

Content = bytes | os.PathLike[str]


class RunOptions(TypedDict, total=False):
    # Shared by the runs that share session variables.
    session_id: str
    # Makes a repeated request give the same run. If omitted it is random, which covers the client's own repeats.
    request_id: str
    # The ids of uploaded files.
    files: Sequence[str]


def start_request(
    flow: str, input: object, *, wait: bool, session_id: str = "", request_id: str = "", files: Sequence[str] = ()
) -> StartRunRequest:
    if isinstance(files, str):
        raise TypeError("files must be a list of ids, not one id")
    return StartRunRequest(
        flow=flow, input_json=encode(input), session_id=session_id, request_id=request_id or uuid.uuid4().hex, files=files, wait=wait
    )


def open_content(content: Content) -> BinaryIO:
    if isinstance(content, str):
        raise TypeError("a str could be content or a path; give bytes or a pathlib.Path")
    return open(content, "rb") if isinstance(content, os.PathLike) else io.BytesIO(content)


def upload_requests(name: str, file: BinaryIO) -> Iterator[UploadFileRequest]:
    yield UploadFileRequest(name=name, data=file.read(_CHUNK_SIZE))
    while data := file.read(_CHUNK_SIZE):
        yield UploadFileRequest(data=data)
