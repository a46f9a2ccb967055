"""The one place that starts and signals other programs. A ruff rule keeps it so.

Whatever starts a program raises `OSError` if it cannot. A `TimedOut` is an `OSError` too.
"""

import asyncio
import os
import subprocess
import sys
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from subprocess import DEVNULL as DEVNULL
from subprocess import PIPE as PIPE
from subprocess import STDOUT as STDOUT
from subprocess import Popen as Popen
from typing import IO, NoReturn, TypedDict, Unpack

from msgspec import Struct

from roost.system import WINDOWS, groups
from roost.system.programs import launch
from roost.system.signals import KILL

Command = Sequence[str | Path]

_CHUNK = 1 << 16
_LINGER_SECONDS = 0.1  # for output that trails the exit; a child left running may hold a pipe for ever


class Place(TypedDict, total=False):
    cwd: str | bytes | Path | None
    env: Mapping[str, str]


class Options(Place, total=False):
    stdout: int | IO[bytes] | None
    stderr: int | None


class Completed(Struct, frozen=True):
    code: int
    stdout: bytes
    stderr: bytes

    @property
    def output(self) -> str:
        return self.stdout.decode(errors="replace")

    @property
    def errors(self) -> str:
        return self.stderr.decode(errors="replace").strip()


class TimedOut(TimeoutError):
    def __init__(self, command: Command, seconds: float | None, stderr: bytes) -> None:
        super().__init__(f"{command[0]} did not finish in {seconds:g} s")
        self.errors = stderr.decode(errors="replace").strip()


def python_module(name: str, *arguments: str) -> list[str]:
    """The command that runs a module of Roost's. -P keeps the user's project off its import path."""
    return [sys.executable, "-P", "-m", name, *arguments]


def windows_line(command: Sequence[str]) -> str:
    return subprocess.list2cmdline(command)


def _launchable(command: Command, place: Place) -> Command:
    """Adds to `place` the variables that it needs."""
    command, environ = launch(command, place.get("env"), place.get("cwd"))
    if environ is not None:
        place["env"] = environ
    return command


def signal_group(leader: int, number: int = KILL) -> bool:
    """False if the group is gone."""
    return groups.send(leader, number)


class _Protocol(asyncio.subprocess.SubprocessStreamProtocol):
    def __init__(self, limit: int) -> None:
        super().__init__(limit, asyncio.get_running_loop())
        self.exited = asyncio.Event()

    def process_exited(self) -> None:
        super().process_exited()
        self.exited.set()


class Process(asyncio.subprocess.Process):
    """Leads its own group, with no terminal, so that Ctrl-C reaches only Roost."""

    stdin: asyncio.StreamWriter
    stdout: asyncio.StreamReader
    stderr: asyncio.StreamReader

    def __init__(self, transport: asyncio.SubprocessTransport, protocol: _Protocol) -> None:
        super().__init__(transport, protocol, asyncio.get_running_loop())
        self.exited = protocol.exited  # `wait` also waits for the pipes
        self._close = transport.close

    async def stop(self, first: int = KILL, grace: float = 1) -> None:
        """If it still runs, its group gets `first`, and is killed after `grace` seconds. Closes the pipes."""
        try:
            for number in (first, KILL):
                if self.returncode is None:
                    signal_group(self.pid, number)
                    with suppress(TimeoutError):
                        await asyncio.wait_for(self.exited.wait(), grace)
        finally:
            if self.stdin.transport.get_write_buffer_size():
                self.stdin.transport.abort()
            self._close()


async def start(command: Command, *, max_line: int = _CHUNK, **options: Unpack[Options]) -> Process:
    """Its streams are pipes, unless `options` say otherwise."""
    loop, command = asyncio.get_running_loop(), _launchable(command, options)

    async def spawn() -> Process:
        process = Process(
            *await loop.subprocess_exec(lambda: _Protocol(max_line), *command, **groups.LEADER, **options)
        )
        groups.adopt(process.pid)
        return process

    # Cancelled half-way, asyncio waits for pipes that nobody reads or closes, which may be for ever.
    spawning = asyncio.create_task(spawn())
    try:
        return await asyncio.shield(spawning)
    except asyncio.CancelledError:
        with suppress(OSError):
            await (await spawning).stop()
        raise


@asynccontextmanager
async def running(
    command: Command, *, stop_with: int = KILL, max_line: int = _CHUNK, **options: Unpack[Options]
) -> AsyncIterator[Process]:
    """The program ends with the block."""
    process = await start(command, max_line=max_line, **options)
    try:
        yield process
    finally:
        await process.stop(stop_with)


async def run(
    command: Command,
    stdin: bytes = b"",
    *,
    timeout: float | None = None,
    max_bytes: int = sys.maxsize,
    stop_with: int = KILL,
    **options: Unpack[Options],
) -> Completed:
    """Runs it to its exit. The time limit, or a cancellation, ends its group."""
    async with running(command, stop_with=stop_with, **options) as process:
        readers = [asyncio.create_task(head(it, max_bytes)) for it in (process.stdout, process.stderr)]
        process.stdin.write(stdin)
        process.stdin.close()
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                await process.exited.wait()
            await asyncio.wait(readers, timeout=_LINGER_SECONDS)
        code = process.returncode
    stdout, stderr = await asyncio.gather(*readers)
    if code is None:
        raise TimedOut(command, timeout, stderr)
    return Completed(code, stdout, stderr)


async def head(stream: asyncio.StreamReader | None, max_bytes: int) -> bytes:
    """Reads to the end, so that the writer never blocks, and keeps the start."""
    kept = bytearray()
    while stream and (chunk := await stream.read(_CHUNK)):
        kept += chunk[: max_bytes - len(kept)]
    return bytes(kept)


def run_blocking(
    command: Command, stdin: bytes | None = None, *, timeout: float | None = None, **place: Unpack[Place]
) -> Completed:
    """It stays in Roost's group, so Ctrl-C ends it and it can ask for a password on the terminal."""
    source, words = DEVNULL if stdin is None else None, _launchable(command, place)
    try:
        done = subprocess.run(
            words, input=stdin, stdin=source, capture_output=True, timeout=timeout, check=False, **place
        )
    except subprocess.TimeoutExpired as error:
        raise TimedOut(command, timeout, error.stderr or b"") from None
    return Completed(done.returncode, done.stdout, done.stderr)


async def run_in_terminal(command: Command, **options: Unpack[Options]) -> int:
    """With Roost's own streams, for a person to watch or to type to."""
    command = _launchable(command, options)
    process = await asyncio.create_subprocess_exec(*command, **options)
    try:
        return await process.wait()
    except asyncio.CancelledError:
        try:
            await asyncio.wait_for(process.wait(), 0.5)  # a Ctrl-C has reached it too
        except TimeoutError:
            process.terminate()
            await process.wait()
        raise


def detach(command: Command, *, stdin: int = DEVNULL, **options: Unpack[Options]) -> Popen[bytes]:
    """In a group of its own, which can outlive Roost. Its output is dropped, unless `options` keep it."""
    quiet: Options = {"stdout": DEVNULL, "stderr": DEVNULL}
    command = _launchable(command, options)
    return Popen(command, stdin=stdin, bufsize=0, **groups.LONER, **(quiet | options))


def lead_group(command: Command, **place: Unpack[Place]) -> Popen[bytes]:
    """With no input, and both streams on one pipe. `signal_group` reaches all that it starts."""
    command = _launchable(command, place)
    process = Popen(command, stdin=DEVNULL, stdout=PIPE, stderr=STDOUT, bufsize=0, **groups.LEADER, **place)
    groups.adopt(process.pid)
    return process


def become(program: str, arguments: list[str], env: Mapping[str, str] = os.environ) -> NoReturn:
    """Replaces Roost's own process. Windows cannot, so there it waits and passes the exit code on."""
    if WINDOWS:
        child = Popen([program, *arguments[1:]], env=env)
        while True:
            with suppress(KeyboardInterrupt):  # it has reached the child too
                os._exit(child.wait())
    os.execve(program, arguments, env)
