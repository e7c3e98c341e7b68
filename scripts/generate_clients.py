"""Writes the Python client's generated modules, and the descriptors that the TypeScript client is generated from.

Usage: generate_clients.py DESCRIPTORS OUT

DESCRIPTORS is a FileDescriptorSet, which is rewritten without custom options. Those steer the server alone, and would make
each client carry its own google/api and buf/validate, which collide with other packages' copies in Python's one registry.
"""

import sys
from pathlib import Path

from google.protobuf.descriptor_pb2 import FileDescriptorSet
from grpc_tools import protoc


def wanted(name: str) -> bool:
    """Leaves out the options' own files, and the journal, which is a format of storage."""
    return name.startswith(("headrace/", "google/protobuf/")) and not name.startswith("headrace/journal/")


def main(descriptors: Path, out: str) -> int:
    everything = FileDescriptorSet.FromString(descriptors.read_bytes())
    everything.DiscardUnknownFields()  # No extension is registered here, so each custom option is an unknown field.
    files = [file for file in everything.file if wanted(file.name)]
    for file in files:
        file.dependency[:] = [name for name in file.dependency if wanted(name)]
    descriptors.write_bytes(FileDescriptorSet(file=files).SerializeToString())

    ours = [file for file in files if file.name.startswith("headrace/")]
    plugins = Path(sys.executable).parent
    common = ["protoc", f"--descriptor_set_in={descriptors}"]
    messages = [f"--plugin={plugins}/protoc-gen-mypy", f"--python_out={out}", f"--mypy_out=quiet:{out}"]
    services = [f"--plugin={plugins}/protoc-gen-mypy_grpc", f"--grpc_python_out={out}", f"--mypy_grpc_out=quiet:{out}"]
    return int(
        protoc.main([*common, *messages, *(file.name for file in ours)])
        or protoc.main([*common, *services, *(file.name for file in ours if file.service)])
    )


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2]))
