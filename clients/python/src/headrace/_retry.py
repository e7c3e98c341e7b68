import random
import time
from dataclasses import dataclass

import grpc

from headrace._errors import HeadraceError

FIRST_PAUSE = 0.1
LONGEST_PAUSE = 2.0
# The patience with a server that has never answered, so that a wrong address or certificate shows soon.
FIRST_CONTACT = 3.0


@dataclass
class Policy:
    """What the calls of one client share."""

    patience: float
    reached: bool = False


class Retrier:
    """Paces the attempts of one call."""

    def __init__(self, policy: Policy, timeout: float | None) -> None:
        self._policy = policy
        self._deadline = None if timeout is None else time.monotonic() + timeout
        self._last = self._paused = 0.0
        # Whether an attempt may have had its effect.
        self.lost = False

    @property
    def timeout(self) -> float | None:
        """The seconds that are left for the next attempt."""
        return None if self._deadline is None else max(self._deadline - time.monotonic(), 0)

    def answered(self) -> None:
        """Notes that the server is there, and starts afresh."""
        self._policy.reached = True
        self._last = self._paused = 0.0

    def pause(self, error: grpc.RpcError) -> float:
        """Returns the seconds until the next attempt, or raises the error to end with."""
        failure = HeadraceError.from_rpc(error)
        self.lost |= failure.broken
        if failure.reason:
            self._policy.reached = True
        patience = self._policy.patience if self._policy.reached else min(self._policy.patience, FIRST_CONTACT)
        self._last = min(max(2 * self._last, FIRST_PAUSE), LONGEST_PAUSE)
        pause = failure.retry_after + random.uniform(self._last / 2, self._last)
        self._paused += pause
        overloaded = failure.code == grpc.StatusCode.RESOURCE_EXHAUSTED and failure.retry_after > 0
        left = self.timeout
        if not (failure.broken or overloaded) or self._paused > patience or (left is not None and pause >= left):
            raise failure from error
        return pause

    def may_have_decided(self, error: grpc.RpcError) -> bool:
        """Whether the decision that stands in the way may be that of an earlier attempt."""
        return self.lost and HeadraceError.from_rpc(error).reason == "ALREADY_DECIDED"
