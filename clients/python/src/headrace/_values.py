import json
from typing import Any

from headrace.executor.v1.resources_pb2 import Event, Text


def decode(field: str) -> Any:
    """Reads a field such as a run's `output_json`, with its integers and the order of its keys. An empty field is None."""
    return json.loads(field) if field else None


def encode(value: object) -> str:
    return "" if value is None else json.dumps(value, allow_nan=False, ensure_ascii=False, separators=(",", ":"))


class Transcript:
    """Puts streamed text together, and drops what a restart event voids."""

    def __init__(self) -> None:
        self._pieces: list[Text] = []

    def add(self, event: Event) -> None:
        """Takes any event."""
        if event.HasField("text"):
            self._pieces.append(event.text)
        elif event.HasField("restart"):
            self._pieces = [piece for piece in self._pieces if piece.step != event.restart.step]

    def text(self, output: str = "") -> str:
        """Returns the text so far of the output node with this name, or of all, in the order in which it came."""
        return "".join(piece.text for piece in self._pieces if output in ("", piece.output))
