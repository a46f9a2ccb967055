"""One command, from the start of its shell to the end of the last process that it left behind."""

import asyncio
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from roost import subprocesses
from roost.system import pipes
from roost.workspace.output import OutputBuffer
from roost.workspace.watchdog import Watchdog

if TYPE_CHECKING:
    import psutil

_CHUNK_BYTES = 256 * 1024
_LINGER_SECONDS = 0.1  # for output that trails the shell, as from `> >(tee log)`
_POLL_SECONDS = 0.5


class Result(Struct, frozen=True):
    exit_code: int  # 128 + N after signal N; 0 for a command that went on in the background
    timed_out: bool
    output: str
    note: str  # how it ended and what it left running; empty after a plain success
    job: int | None  # the job that holds what it left running

    @property
    def ok(self) -> bool:
        return self.exit_code == 0 and not self.timed_out

    @property
    def text(self) -> str:
        """The output and the note, which together fit `max_output`."""
        return _join(self.output, self.note)


class Job:
    def __init__(
        self,
        id: int,
        command: str,
        owner: str,
        mark: str,
        shell: subprocesses.Popen[bytes],
        output: OutputBuffer,
        timeout: float | None,
        watchdog: Watchdog,
        on_change: Callable[[], None],
    ) -> None:
        assert shell.stdout
        self.id = id
        self.command = command
        self.owner = owner
        self.started = time.monotonic()
        self.background = False
        self.movable = False  # whether its caller can do without its result
        self.contained = False  # in a sandbox whose first process holds the output, and goes last
        self._on_change = on_change
        self._mark = mark
        self._group: int | None = shell.pid
        self._output = output
        self._timeout = timeout
        self._watchdog = watchdog
        self._survivors: list[psutil.Process] = []  # those that had outlived the shell, at the last look
        self._follower: asyncio.Task[None] | None = None
        self._stopped = False
        self._timed_out = False
        self._expiry: asyncio.Task[None] | None = None
        self._loop = loop = asyncio.get_running_loop()
        self._exited: asyncio.Future[int] = loop.create_future()
        self._drained: asyncio.Future[None] = loop.create_future()
        self._moved: asyncio.Future[None] = loop.create_future()
        self._timer = None if timeout is None else loop.call_later(timeout, self._expire)
        watchdog.watch(shell.pid)
        self._stop_reading = pipes.follow(shell.stdout, _CHUNK_BYTES, self._read)
        threading.Thread(target=self._reap, args=(shell,), daemon=True).start()

    @property
    def running(self) -> bool:
        return not self._exited.done() or bool(self._survivors)

    @property
    def left_nothing(self) -> bool:
        """Whether that is certain without a search of all processes."""
        return self.contained and self._drained.done() and not self.background and not self._group_exists()

    @property
    def moved(self) -> bool:
        """Whether the user sent it to the background."""
        return self._moved.done()

    @property
    def recent(self) -> str:
        return self._output.recent

    @property
    def status(self) -> str:
        if self.running:
            return "running"
        if self._timed_out:
            return f"timed out after {self._timeout:g} s"
        return "stopped" if self._stopped else f"exit code {self._exited.result()}"

    async def foreground(self) -> Result:
        """Wait until its shell exits, or it is moved. A cancellation ends the whole tree first."""
        try:
            ends: list[asyncio.Future[Any]] = [self._exited, self._moved]
            await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
            if self._timer:
                self._timer.cancel()  # the limit is the call's, not that of what it leaves running
            if self.moved:
                note = f"[The user sent it to the background as job {self.id}; see job_output and job_stop.]"
                return Result(0, False, self._output.take(reserve=len(note) + 1), note, self.id)
            if self._expiry:
                await asyncio.wait([self._expiry])
            # Also if it is done, so that what follows the output's end has happened before the result.
            await asyncio.wait([self._drained], timeout=_LINGER_SECONDS)
            if not self._drained.done() or (not self.contained and self._group_exists()):
                await refresh([self])
        except asyncio.CancelledError:
            if not self.moved:
                await stop([self])
            raise
        code = self._exited.result()
        notes = []
        if self._timed_out:
            notes.append(f"Timed out after {self._timeout:g} s. Raise timeout, or use background.")
        elif code:
            notes.append(f"Exit code {code}.")
        if self._survivors:
            notes.append(f"Left running as job {self.id}; see job_output and job_stop.")
        note = f"[{' '.join(notes)}]" if notes else ""
        output = self._output.take(reserve=len(note) + 1)
        return Result(code, self._timed_out, output, note, self.id if self._survivors else None)

    async def read(self, wait: float = 0) -> str:
        """The output since the last read, and the status, after up to `wait` seconds for the job to end."""
        deadline = time.monotonic() + wait
        await asyncio.wait([self._exited], timeout=wait)
        await refresh([self])
        while self.running and (left := deadline - time.monotonic()) > 0:
            await asyncio.sleep(min(left, _POLL_SECONDS))
            await refresh([self])
        if not self.running:
            await asyncio.wait([self._drained], timeout=_LINGER_SECONDS)
        return self.unread(f"[Job {self.id}: {self.status}]")

    def unread(self, note: str) -> str:
        """The output since the last read, and then the note."""
        return _join(self._output.take(reserve=len(note) + 1), note)

    async def stop(self) -> None:
        await stop([self])

    def move(self) -> None:
        """Let `foreground` return while the command goes on, with no time limit."""
        if not self.movable or self.background or self._exited.done() or self._expiry:
            return
        if self._timer:
            self._timer.cancel()
        self._moved.set_result(None)
        self.to_background()

    def to_background(self) -> None:
        self.background = True
        if self._follower is None or self._follower.done():
            self._follower = self._loop.create_task(self._follow())
            self._on_change()

    async def _follow(self) -> None:
        """Keep `running` true to life while nobody asks, without a search of all processes each time."""
        await asyncio.wait([self._exited])
        from roost.workspace.process_tree import alive

        await refresh([self])
        while self._survivors:
            await asyncio.sleep(_POLL_SECONDS)
            if not all(map(alive, self._survivors)):
                await refresh([self])
        self._on_change()

    def when_output_ends(self, callback: Callable[[], None]) -> None:
        self._drained.add_done_callback(lambda _: callback())

    def _read(self, chunk: bytes) -> None:
        if chunk:
            self._output.feed(chunk)
        else:
            self._close_pipe()

    def _close_pipe(self) -> None:
        if not self._drained.done():
            self._output.feed(b"")
            self._stop_reading()
            self._drained.set_result(None)

    def _reap(self, shell: subprocesses.Popen[bytes]) -> None:
        # asyncio's own `wait` also waits for the pipe, which a background child may hold for ever.
        code = shell.wait()
        with suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(self._on_exit, code if code >= 0 else 128 - code)

    def _on_exit(self, code: int) -> None:
        self._exited.set_result(code)
        self._follow_group()

    def _follow_group(self) -> None:
        # An empty group's number can go to a stranger, so it must be forgotten promptly.
        if self._group_exists():
            self._loop.call_later(_POLL_SECONDS, self._follow_group)

    def _group_exists(self) -> bool:
        if self._group is not None and not subprocesses.signal_group(self._group, 0):
            self._watchdog.forget(self._group)
            self._group = None
        return self._group is not None

    def _expire(self) -> None:
        self._expiry = self._loop.create_task(self._time_out())

    async def _time_out(self) -> None:
        await refresh([self])
        if self.running:
            self._timed_out = True
            await stop([self])


async def refresh(jobs: Sequence[Job]) -> None:
    """Look for processes that outlived their shell. A command that has some becomes a background job."""
    from roost.workspace.process_tree import at_work, members

    pending = list(jobs)
    while pending:
        finished = [job for job in pending if job._exited.done()]
        if not finished:
            return
        pending = [job for job in pending if not job._exited.done()]  # these may finish during the scan
        found = await asyncio.to_thread(members, [(job._mark, job._group) for job in finished])
        for job, processes in zip(finished, found, strict=True):
            job._survivors = list(filter(at_work, processes))
            if job._survivors:
                job.to_background()


async def stop(jobs: Sequence[Job]) -> None:
    """End the jobs' whole trees and reap their shells. A cancellation waits until that is done."""
    from roost.workspace.process_tree import end

    for job in jobs:
        job.movable = False
        if job._timer:
            job._timer.cancel()
    trees = [(job._mark, job._group) for job in jobs]
    ending = asyncio.get_running_loop().run_in_executor(None, end, trees)
    cancelled = await _outlast([ending], None)
    cancelled |= await _outlast([done for job in jobs for done in (job._exited, job._drained)], 1)
    for job, was_running in zip(jobs, ending.result(), strict=True):
        job._stopped |= was_running
        job._survivors = []
        job._close_pipe()
        if job._follower:
            job._follower.cancel()
            job._on_change()
    if cancelled:
        raise asyncio.CancelledError


async def _outlast(futures: Sequence[asyncio.Future[Any]], timeout: float | None) -> bool:
    """Wait in spite of cancellation, and say whether there was one."""
    cancelled = False
    while True:
        try:
            await asyncio.wait(futures, timeout=timeout)
        except asyncio.CancelledError:
            cancelled = True
        else:
            return cancelled


def _join(output: str, note: str) -> str:
    return output + ("\n" if note and output and not output.endswith("\n") else "") + note
