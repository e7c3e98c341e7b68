import asyncio
import os
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable
from contextlib import aclosing
from typing import BinaryIO, Self, TypeVar, Unpack

import grpc

from headrace._channel import TLS, Endpoint
from headrace._requests import Content, RunOptions, open_content, start_request, upload_requests
from headrace._retry import Policy, Retrier
from headrace._values import encode
from headrace.executor.v1.approvals_pb2 import DecideRequest, GetApprovalRequest
from headrace.executor.v1.approvals_pb2_grpc import ApprovalServiceStub
from headrace.executor.v1.files_pb2 import UploadFileRequest
from headrace.executor.v1.files_pb2_grpc import FileServiceStub
from headrace.executor.v1.resources_pb2 import Approval, Event, File, Run
from headrace.executor.v1.runs_pb2 import GetRunRequest, WatchRunRequest
from headrace.executor.v1.runs_pb2_grpc import RunServiceStub

T = TypeVar("T")


class AsyncClient:
    """`Client` for asyncio. Make it in the event loop that will use it."""

    def __init__(
        self,
        server: str | None = None,
        key: str | None = None,
        *,
        tls: TLS | None = None,
        ca: str | os.PathLike[str] | None = None,
        patience: float = 60,
    ) -> None:
        self.channel = Endpoint(server, key, tls, ca).async_channel()
        self.runs = RunServiceStub(self.channel)
        self.approvals = ApprovalServiceStub(self.channel)
        self.files = FileServiceStub(self.channel)
        self._policy = Policy(patience)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        """Ends the calls in flight. Their runs go on."""
        await self.channel.close()

    async def start(self, flow: str, input: object = None, *, timeout: float | None = None, **options: Unpack[RunOptions]) -> Run:
        """Returns a run as soon as it is accepted."""
        request = start_request(flow, input, wait=False, **options)
        return await self._repeat(lambda retrier: self.runs.StartRun(request, timeout=retrier.timeout), timeout)

    async def run(self, flow: str, input: object = None, *, timeout: float | None = None, **options: Unpack[RunOptions]) -> Run:
        """Starts a run, and returns it when it ends or waits."""
        request = start_request(flow, input, wait=True, **options)
        return await self._repeat(lambda retrier: self.runs.StartRun(request, timeout=retrier.timeout), timeout)

    async def wait(self, run_id: str, *, timeout: float | None = None) -> Run:
        """Returns a run when it ends or waits."""
        return await self._repeat(lambda retrier: self.runs.GetRun(GetRunRequest(id=run_id, wait=True), timeout=retrier.timeout), timeout)

    async def stream(self, flow: str, input: object = None, **options: Unpack[RunOptions]) -> AsyncGenerator[Event, None]:
        """Starts a run when the first event is asked for, and watches it."""
        run = await self.start(flow, input, **options)
        async with aclosing(self.watch(run.id)) as events:
            async for event in events:
                yield event

    async def watch(self, run_id: str, after: str = "", *, timeout: float | None = None) -> AsyncGenerator[Event, None]:
        """Yields a run's events until it ends, from its start or after the event with that id.

        A broken stream is resumed without a gap or a repeat. Leaving the loop does not cancel the run.
        """
        retrier = Retrier(self._policy, timeout)
        while True:
            call = self.runs.WatchRun(WatchRunRequest(id=run_id, after=after), timeout=retrier.timeout)
            try:
                async for event in call:
                    retrier.answered()
                    if event.id:  # A stream opens with an empty event.
                        after = event.id
                        yield event
                return
            except grpc.RpcError as error:
                await asyncio.sleep(retrier.pause(error))
            finally:
                call.cancel()

    async def approve(self, approval_id: str, *, note: str = "", data: object = None, timeout: float | None = None) -> Approval:
        """Approves, with `data` as the filled form.

        If an answer was lost and the same decision with the same note then stands, that counts as success.
        Any other earlier decision gives the reason ALREADY_DECIDED.
        """
        return await self._decide(DecideRequest(id=approval_id, note=note, data_json=encode(data)), Approval.APPROVED, timeout)

    async def reject(self, approval_id: str, *, note: str = "", data: object = None, timeout: float | None = None) -> Approval:
        """The opposite of `approve`."""
        return await self._decide(DecideRequest(id=approval_id, note=note, data_json=encode(data)), Approval.REJECTED, timeout)

    async def upload(self, name: str, content: Content, *, timeout: float | None = None) -> File:
        """Stores bytes, or the file at a path, for a run's `files`."""

        async def attempt(retrier: Retrier) -> File:
            with open_content(content) as file:
                return await self.files.UploadFile(_read_aside(name, file), timeout=retrier.timeout)

        return await self._repeat(attempt, timeout)

    async def _decide(self, request: DecideRequest, state: int, timeout: float | None) -> Approval:
        send = self.approvals.Approve if state == Approval.APPROVED else self.approvals.Reject

        async def attempt(retrier: Retrier) -> Approval:
            try:
                return await send(request, timeout=retrier.timeout)
            except grpc.RpcError as error:
                if retrier.may_have_decided(error):
                    standing = await self.approvals.GetApproval(GetApprovalRequest(id=request.id), timeout=retrier.timeout)
                    if (standing.state, standing.note) == (state, request.note):
                        return standing
                raise

        return await self._repeat(attempt, timeout)

    async def _repeat(self, attempt: Callable[[Retrier], Awaitable[T]], timeout: float | None) -> T:
        retrier = Retrier(self._policy, timeout)
        while True:
            try:
                reply = await attempt(retrier)
            except grpc.RpcError as error:
                await asyncio.sleep(retrier.pause(error))
            else:
                retrier.answered()
                return reply


async def _read_aside(name: str, file: BinaryIO) -> AsyncIterator[UploadFileRequest]:
    """Reads in a thread, so that a slow disk does not stall the loop."""
    requests = upload_requests(name, file)
    while (request := await asyncio.to_thread(next, requests, None)) is not None:
        yield request
