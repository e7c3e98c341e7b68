"""Opens channels that send the key with every call."""

import ipaddress
import os
import re
from pathlib import Path
from typing import Any, Literal

import grpc
import grpc.aio

from headrace._retry import FIRST_PAUSE, LONGEST_PAUSE

TLS = Literal["on", "off", "auto"]

_OPTIONS = [
    ("grpc.max_receive_message_length", -1),
    ("grpc.initial_reconnect_backoff_ms", int(FIRST_PAUSE * 1000)),
    ("grpc.max_reconnect_backoff_ms", int(LONGEST_PAUSE * 1000)),
    # Pings find a server that has frozen, and keep an idle stream open through proxies.
    ("grpc.keepalive_time_ms", 20_000),
    ("grpc.keepalive_timeout_ms", 20_000),
    ("grpc.http2.max_pings_without_data", 0),
]


def _setting(given: str | None, variable: str, usual: str = "") -> str:
    return (given or "").strip() or os.environ.get(variable, "").strip() or usual


def _loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _credentials(host: str, mode: str, ca: str) -> grpc.ChannelCredentials | None:
    """Sends a key off the machine in clear only when told to."""
    if mode not in ("on", "off", "auto"):
        raise ValueError(f"TLS must be on, off or auto, not {mode!r}")
    if mode == "off" and ca:
        raise ValueError("a CA has no use with TLS off; leave one out")
    if mode == "off" or (mode == "auto" and not ca and _loopback(host)):
        return None
    roots = Path(ca).read_bytes() if ca else None
    if roots is not None and b"-----BEGIN CERTIFICATE-----" not in roots:
        raise ValueError(f"{ca} holds no PEM certificate")
    return grpc.ssl_channel_credentials(roots)


class Endpoint:
    """Checked settings."""

    def __init__(self, server: str | None, key: str | None, tls: TLS | None, ca: str | os.PathLike[str] | None) -> None:
        server = _setting(server, "HEADRACE_SERVER", "127.0.0.1:9090")
        address = re.fullmatch(r"(\[[^/\]]+\]|[^/:\s]+):\d+", server)
        if not address:
            raise ValueError(f"the server {server!r} is not HOST:PORT, such as 127.0.0.1:9090")
        self._target = f"dns:///{server}"
        self._key = _setting(key, "HEADRACE_API_KEY")
        if not re.fullmatch(r"[!-~]+", self._key):
            raise ValueError("the key is missing or malformed; give one, or set HEADRACE_API_KEY")
        mode = _setting(tls, "HEADRACE_SERVER_TLS", "auto")
        self._credentials = _credentials(address[1], mode, _setting(os.fspath(ca or ""), "HEADRACE_SERVER_CA"))

    def channel(self) -> grpc.Channel:
        if self._credentials is None:
            channel = grpc.insecure_channel(self._target, _OPTIONS)
        else:
            channel = grpc.secure_channel(self._target, self._credentials, _OPTIONS)
        return grpc.intercept_channel(channel, _SyncBearer(self._key))

    def async_channel(self) -> grpc.aio.Channel:
        # asyncio's channel uses each interceptor for one shape of call only.
        bearers: list[Any] = [shape(self._key) for shape in (_UnaryUnary, _UnaryStream, _StreamUnary, _StreamStream)]
        if self._credentials is None:
            return grpc.aio.insecure_channel(self._target, _OPTIONS, interceptors=bearers)
        return grpc.aio.secure_channel(self._target, self._credentials, _OPTIONS, interceptors=bearers)


class _Bearer:
    def __init__(self, key: str) -> None:
        self._header = ("authorization", f"Bearer {key}")

    def _call(self, continuation: Any, details: Any, request: Any) -> Any:
        return continuation(details._replace(metadata=(*(details.metadata or ()), self._header)), request)

    async def _async_call(self, continuation: Any, details: Any, request: Any) -> Any:
        return await continuation(details._replace(metadata=grpc.aio.Metadata(*(details.metadata or ()), self._header)), request)


class _SyncBearer(
    _Bearer,
    grpc.UnaryUnaryClientInterceptor,
    grpc.UnaryStreamClientInterceptor,
    grpc.StreamUnaryClientInterceptor,
    grpc.StreamStreamClientInterceptor,
):
    intercept_unary_unary: Any = _Bearer._call
    intercept_unary_stream: Any = _Bearer._call
    intercept_stream_unary: Any = _Bearer._call
    intercept_stream_stream: Any = _Bearer._call


class _UnaryUnary(_Bearer, grpc.aio.UnaryUnaryClientInterceptor):
    intercept_unary_unary: Any = _Bearer._async_call


class _UnaryStream(_Bearer, grpc.aio.UnaryStreamClientInterceptor):
    intercept_unary_stream: Any = _Bearer._async_call


class _StreamUnary(_Bearer, grpc.aio.StreamUnaryClientInterceptor):
    intercept_stream_unary: Any = _Bearer._async_call


class _StreamStream(_Bearer, grpc.aio.StreamStreamClientInterceptor):
    intercept_stream_stream: Any = _Bearer._async_call
