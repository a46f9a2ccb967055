"""One run's results: a folder with a line for each finished trial, and each trial's events."""

import os
import time
from collections.abc import Mapping
from pathlib import Path

import msgspec
from msgspec import Struct

from roost.protocol.errors import UsageError


class Result(Struct, frozen=True, kw_only=True):
    task: str
    passed: bool
    variant: str
    repeat: int
    steps: int
    input_tokens: int
    output_tokens: int
    cost_usd: float | None
    seconds: float
    finish_reason: str
    error: str | None
    answer: str
    check_output: str
    digest: str


class Results:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._file = folder / "results.jsonl"

    @classmethod
    def begin(cls, parent: Path, name: str) -> "Results":
        """`name` says what was run, so that `latest` finds it again."""
        folder = parent / f"{name}-{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}"
        folder.mkdir(parents=True)
        return cls(folder)

    @classmethod
    def latest(cls, parent: Path, name: str) -> "Results | None":
        found = (path for path in parent.glob("*") if path.name.startswith(f"{name}-"))
        folder = max(found, key=lambda path: path.stat().st_mtime_ns, default=None)
        return cls(folder) if folder else None

    def read(self) -> list[Result]:
        lines = self._file.read_bytes().splitlines(keepends=True) if self._file.exists() else []
        try:
            # A line with no end was cut by a crash, and its trial runs again.
            return [msgspec.json.decode(line, type=Result) for line in lines if line.endswith(b"\n")]
        except msgspec.DecodeError as error:
            raise UsageError(f"{self._file} does not hold results of `roost eval`: {error}.") from None

    def add(self, result: Result, events: list[bytes]) -> None:
        name = f"{result.task}.{result.variant.replace('/', '_')}.{result.repeat}.jsonl"
        (self.folder / "events").mkdir(exist_ok=True)
        (self.folder / "events" / name).write_bytes(b"".join(line + b"\n" for line in events))
        with self._file.open("a+b") as file:
            file.seek(0)
            file.truncate(file.read().rfind(b"\n") + 1)
            file.write(msgspec.json.encode(result) + b"\n")

    def write_summary(self, summary: Mapping[str, object]) -> None:
        (self.folder / "summary.json").write_bytes(msgspec.json.format(msgspec.json.encode(summary)) + b"\n")
