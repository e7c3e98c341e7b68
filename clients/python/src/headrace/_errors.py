from typing import Any

import grpc
from google.rpc import error_details_pb2, status_pb2


class HeadraceError(Exception):
    """A call that failed. A run that fails is not one: see its `state` and `error`.

    `reason` is a constant such as "FLOW_NOT_FOUND", and is empty if the failure is not the server's answer.
    `retry_after` is the pause in seconds that the server asked for, or 0.
    """

    def __init__(self, code: grpc.StatusCode, reason: str, message: str, retry_after: float = 0) -> None:
        super().__init__(code, reason, message, retry_after)
        self.code, self.reason, self.message, self.retry_after = code, reason, message, retry_after

    def __str__(self) -> str:
        return f"{self.reason or self.code.name}: {self.message}"

    @classmethod
    def from_rpc(cls, error: grpc.RpcError) -> "HeadraceError":
        """Reads what a generated stub raised."""
        call: Any = error
        info, retry = error_details_pb2.ErrorInfo(), error_details_pb2.RetryInfo()
        for key, value in call.trailing_metadata() or ():
            if key == "grpc-status-details-bin":
                for detail in status_pb2.Status.FromString(value).details:
                    _ = detail.Unpack(info) or detail.Unpack(retry)
        return cls(call.code(), info.reason, call.details() or "", retry.retry_delay.ToNanoseconds() / 1e9)

    @property
    def broken(self) -> bool:
        """Whether the server or the way to it failed, so that the call may or may not have had its effect."""
        # A stream that a proxy resets ends as INTERNAL, without a reason.
        return self.code == grpc.StatusCode.UNAVAILABLE or (self.code == grpc.StatusCode.INTERNAL and not self.reason)
