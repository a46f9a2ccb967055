"""What a call would do, declared before it runs so that the gate can judge it."""

from pathlib import Path

from msgspec import Struct


class Read(Struct, frozen=True, tag="read"):
    path: Path  # absolute, links not yet resolved


class Write(Struct, frozen=True, tag="write"):
    path: Path


class Run(Struct, frozen=True, tag="run"):
    command: str  # a bash line, started in the workspace


Effect = Read | Write | Run
