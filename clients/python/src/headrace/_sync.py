import os
import time
from collections.abc import Callable, Generator
from typing import Self, TypeVar, Unpack

import grpc

from headrace._channel import TLS, Endpoint
from headrace._requests import Content, RunOptions, open_content, start_request, upload_requests
from headrace._retry import Policy, Retrier
from headrace._values import encode
from headrace.executor.v1.approvals_pb2 import DecideRequest, GetApprovalRequest
from headrace.executor.v1.approvals_pb2_grpc import ApprovalServiceStub
from headrace.executor.v1.files_pb2_grpc import FileServiceStub
from headrace.executor.v1.resources_pb2 import Approval, Event, File, Run
from headrace.executor.v1.runs_pb2 import GetRunRequest, WatchRunRequest
from headrace.executor.v1.runs_pb2_grpc import RunServiceStub

T = TypeVar("T")


class Client:
    """A connection that threads may share. Its methods raise HeadraceError when a call fails.

    An omitted setting takes the variable that the command line reads: HEADRACE_SERVER, HEADRACE_API_KEY, HEADRACE_SERVER_TLS
    and HEADRACE_SERVER_CA. `patience` bounds the sum of the pauses between a call's attempts, and a method's `timeout` the
    whole call, both in seconds.

    `channel` sends the key with every call, and serves any generated stub. `runs`, `approvals` and `files` are such stubs.
    """

    def __init__(
        self,
        server: str | None = None,
        key: str | None = None,
        *,
        tls: TLS | None = None,
        ca: str | os.PathLike[str] | None = None,
        patience: float = 60,
    ) -> None:
        self.channel = Endpoint(server, key, tls, ca).channel()
        self.runs = RunServiceStub(self.channel)
        self.approvals = ApprovalServiceStub(self.channel)
        self.files = FileServiceStub(self.channel)
        self._policy = Policy(patience)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Ends the calls in flight. Their runs go on."""
        self.channel.close()

    def start(self, flow: str, input: object = None, *, timeout: float | None = None, **options: Unpack[RunOptions]) -> Run:
        """Returns a run as soon as it is accepted."""
        request = start_request(flow, input, wait=False, **options)
        return self._repeat(lambda retrier: self.runs.StartRun(request, timeout=retrier.timeout), timeout)

    def run(self, flow: str, input: object = None, *, timeout: float | None = None, **options: Unpack[RunOptions]) -> Run:
        """Starts a run, and returns it when it ends or waits."""
        request = start_request(flow, input, wait=True, **options)
        return self._repeat(lambda retrier: self.runs.StartRun(request, timeout=retrier.timeout), timeout)

    def wait(self, run_id: str, *, timeout: float | None = None) -> Run:
        """Returns a run when it ends or waits."""
        return self._repeat(lambda retrier: self.runs.GetRun(GetRunRequest(id=run_id, wait=True), timeout=retrier.timeout), timeout)

    def stream(self, flow: str, input: object = None, **options: Unpack[RunOptions]) -> Generator[Event, None, None]:
        """Starts a run when the first event is asked for, and watches it."""
        yield from self.watch(self.start(flow, input, **options).id)

    def watch(self, run_id: str, after: str = "", *, timeout: float | None = None) -> Generator[Event, None, None]:
        """Yields a run's events until it ends, from its start or after the event with that id.

        A broken stream is resumed without a gap or a repeat. Leaving the loop does not cancel the run.
        """
        retrier = Retrier(self._policy, timeout)
        while True:
            call = self.runs.WatchRun(WatchRunRequest(id=run_id, after=after), timeout=retrier.timeout)
            try:
                for event in call:
                    retrier.answered()
                    if event.id:  # A stream opens with an empty event.
                        after = event.id
                        yield event
                return
            except grpc.RpcError as error:
                time.sleep(retrier.pause(error))
            finally:
                call.cancel()

    def approve(self, approval_id: str, *, note: str = "", data: object = None, timeout: float | None = None) -> Approval:
        """Approves, with `data` as the filled form.

        If an answer was lost and the same decision with the same note then stands, that counts as success.
        Any other earlier decision gives the reason ALREADY_DECIDED.
        """
        return self._decide(DecideRequest(id=approval_id, note=note, data_json=encode(data)), Approval.APPROVED, timeout)

    def reject(self, approval_id: str, *, note: str = "", data: object = None, timeout: float | None = None) -> Approval:
        """The opposite of `approve`."""
        return self._decide(DecideRequest(id=approval_id, note=note, data_json=encode(data)), Approval.REJECTED, timeout)

    def upload(self, name: str, content: Content, *, timeout: float | None = None) -> File:
        """Stores bytes, or the file at a path, for a run's `files`."""

        def attempt(retrier: Retrier) -> File:
            with open_content(content) as file:
                return self.files.UploadFile(upload_requests(name, file), timeout=retrier.timeout)

        return self._repeat(attempt, timeout)

    def _decide(self, request: DecideRequest, state: int, timeout: float | None) -> Approval:
        send = self.approvals.Approve if state == Approval.APPROVED else self.approvals.Reject

        def attempt(retrier: Retrier) -> Approval:
            try:
                return send(request, timeout=retrier.timeout)
            except grpc.RpcError as error:
                if retrier.may_have_decided(error):
                    standing = self.approvals.GetApproval(GetApprovalRequest(id=request.id), timeout=retrier.timeout)
                    if (standing.state, standing.note) == (state, request.note):
                        return standing
                raise

        return self._repeat(attempt, timeout)

    def _repeat(self, attempt: Callable[[Retrier], T], timeout: float | None) -> T:
        retrier = Retrier(self._policy, timeout)
        while True:
            try:
                reply = attempt(retrier)
            except grpc.RpcError as error:
                time.sleep(retrier.pause(error))
            else:
                retrier.answered()
                return reply
