"""Runs flows on a Headrace server.

A thin layer over the generated gRPC stubs that repeats calls safely, resumes streams and keeps values exact.
"""

from headrace._async import AsyncClient
from headrace._errors import HeadraceError
from headrace._sync import Client
from headrace._values import Transcript, decode
from headrace.executor.v1.resources_pb2 import Approval, Event, File, Run

__all__ = ["Approval", "AsyncClient", "Client", "Event", "File", "HeadraceError", "Run", "Transcript", "decode"]
