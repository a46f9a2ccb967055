"""The commands that a workspace runs. Loaded at start-up, so the machinery is imported on first use."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from roost.protocol.errors import ToolError
from roost.protocol.events import MAIN_AGENT

if TYPE_CHECKING:
    from roost.settings.copies import Copy
    from roost.workspace.job import Job, Result
    from roost.workspace.sandbox.forwarding import Forwarder
    from roost.workspace.sandbox.scratch import Scratch
    from roost.workspace.watchdog import Watchdog


class Processes:
    def __init__(self, root: Path, spill: Path, environ: Mapping[str, str]) -> None:
        self._root = root
        self._spill = spill
        self.environ = environ
        self.copy: Copy | None = None  # that `root` lies in
        self.on_change: Callable[[], None] = lambda: None  # of what runs, or of `ports`
        self._token = os.urandom(6).hex()
        self._jobs: dict[int, Job] = {}  # finished commands too: any of them may have left a daemon
        self._watchdog: Watchdog | None = None
        self._lifeline: tuple[int, int] | None = None
        self._scratch: Scratch | None = None
        self._forwarder: Forwarder | None = None
        self._renumbered: set[tuple[int, int]] = set()  # those that have been reported
        self._sandboxes: set[int] = set()  # the jobs whose sandbox still exists

    @property
    def lifeline(self) -> tuple[int, int]:
        """A pipe for after Roost's death: a line when its commands are suspended, its end at theirs."""
        self._lifeline = self._lifeline or os.pipe()
        return self._lifeline

    @property
    def scratch(self) -> Scratch:
        if self._scratch is None:
            from roost.workspace.sandbox.scratch import Scratch

            self._scratch = Scratch(self._root.resolve(), self._scratch_folder)
        return self._scratch

    @cached_property
    def _scratch_folder(self) -> Path:
        """Named before it is needed, so that the watchdog knows it."""
        from tempfile import gettempdir

        return Path(gettempdir()).resolve() / f"roost-sandbox-{os.urandom(8).hex()}"

    @property
    def forwarder(self) -> Forwarder:
        if self._forwarder is None:
            from roost.workspace.sandbox.forwarding import Forwarder

            self._forwarder = Forwarder(self._serving, self.on_change)
        return self._forwarder

    @property
    def ports(self) -> dict[int, int]:
        """Each port that listens in the sandbox, with the machine's port that leads to it."""
        return self._forwarder.ports if self._forwarder else {}

    def newly_renumbered(self) -> list[tuple[int, int]]:
        """Those of `ports` that have another number outside, once each."""
        self._forward()
        new = {pair for pair in self.ports.items() if pair[0] != pair[1]} - self._renumbered
        self._renumbered |= new
        return sorted(new)

    async def run(
        self,
        command: str,
        *,
        timeout: float | None,
        max_output: int,
        owner: str = MAIN_AGENT,
        wrapper: Sequence[str] = (),
    ) -> Result:
        """Run a bash line until its shell exits. What it leaves running stays as a job.

        A timeout or cancellation ends the whole tree first. Raises `ToolError` if it cannot start.
        """
        job = self._spawn(command, timeout, max_output, owner, wrapper)
        return await job.foreground()

    def start(
        self,
        command: str,
        *,
        timeout: float | None,
        max_output: int,
        owner: str = MAIN_AGENT,
        wrapper: Sequence[str] = (),
        background: bool = True,
    ) -> Job:
        """Like `run`, but returns at once. Unless it is in the background, await its `foreground`."""
        job = self._spawn(command, timeout, max_output, owner, wrapper)
        if background:
            job.to_background()
        else:
            job.movable = True
            self.on_change()
        return job

    @property
    def running(self) -> list[Job]:
        """The background jobs that have not ended."""
        return [job for job in self._jobs.values() if job.background and job.running]

    @property
    def movable(self) -> bool:
        """Whether there is a command for `move_to_background`."""
        return any(job.movable and job.running and not job.background for job in self._jobs.values())

    def move_to_background(self) -> None:
        """At the user's wish: each command that a call or a `!` line waits for goes on as a job."""
        for job in self._jobs.values():
            job.move()

    def job(self, id: int) -> Job:
        job = self._jobs.get(id)
        if job is None or not job.background:
            known = ", ".join(str(job.id) for job in self._jobs.values() if job.background)
            raise ToolError("validation", f"There is no job {id}. Jobs: {known or 'none'}.")
        return job

    async def jobs(self) -> list[Job]:
        """The background jobs, oldest first, each with an up-to-date status."""
        from roost.workspace.job import refresh

        await refresh(list(self._jobs.values()))
        self._forward()
        return [job for job in self._jobs.values() if job.background]

    async def at_work(self, since: float) -> bool:
        """Whether a command that started after a `time.monotonic()` value still runs. Quick if none does."""
        jobs = [job for job in self._jobs.values() if job.started >= since and job.running]
        if jobs:
            from roost.workspace.job import refresh

            await refresh(jobs)
        return any(job.running for job in jobs)

    async def stop(self, owner: str | None = None, since: float | None = None) -> None:
        """End the commands of one agent, or those started after a `time.monotonic()` value, or all.

        One that the user sent to the background ends only with all.
        """
        chosen = [
            job
            for job in self._jobs.values()
            if not job.left_nothing
            and (owner is None or (job.owner == owner and not job.moved))
            and (since is None or (job.started >= since and not job.moved))
        ]
        if chosen:
            from roost.workspace.job import stop

            await stop(chosen)

    async def close(self) -> None:
        """End everything."""
        await self.stop()
        if self._forwarder:
            await self._forwarder.close()
            self._forwarder = None
        if self._watchdog:
            self._watchdog.dismiss()
            self._watchdog = None
        for end in self._lifeline or ():
            os.close(end)
        self._lifeline = None
        if self._scratch:
            self._scratch.close()
            self._scratch = None

    def _into_copy(self) -> list[str]:
        """After the sandbox's own programs, which must not load code from the copy."""
        if self.copy is None:
            return []
        from roost.workspace.copies.borrowing import variables_for

        changed = variables_for(self.copy, self.environ)
        return ["/usr/bin/env", *(f"{name}={value}" for name, value in changed.items())]

    def _spawn(
        self, command: str, timeout: float | None, max_output: int, owner: str, wrapper: Sequence[str]
    ) -> Job:
        from roost import subprocesses
        from roost.workspace.job import Job
        from roost.workspace.output import OutputBuffer
        from roost.workspace.spawn import spawn
        from roost.workspace.watchdog import Watchdog

        if self._watchdog is None:
            places = str(self._root.resolve()), str(self._scratch_folder)
            clear_up = subprocesses.python_module("roost.workspace.sandbox.scratch", *places)
            self._watchdog = Watchdog(self._token, clear_up, self.lifeline[1])
        self._forward()  # this command may be a client, outside the sandbox
        id = len(self._jobs) + 1
        mark = f"{self._token}-{id}."
        self._watchdog.expect()
        try:
            shell = spawn(command, [*wrapper, *self._into_copy()], self._root, self.environ, mark)
        except ToolError:
            self._leave_sandbox(id)
            raise
        output = OutputBuffer(max_output, self._spill / f"{mark}log")
        job = self._jobs[id] = Job(
            id, command, owner, mark, shell, output, timeout, self._watchdog, self._changed
        )
        if wrapper:
            self._sandboxes.add(id)
            job.contained = "--unshare-all" in wrapper
            # A sandbox's first process holds the output open until every other one has gone.
            job.when_output_ends(lambda: self._leave_sandbox(id))
        return job

    def _changed(self) -> None:
        self._forward()
        self.on_change()

    def _serving(self) -> bool:
        return any(self._jobs[id].background for id in self._sandboxes)

    def _forward(self) -> None:
        if self._forwarder:
            self._forwarder.update()

    def _leave_sandbox(self, id: int) -> None:
        self._sandboxes.discard(id)
        if self._scratch and not self._sandboxes:
            self._scratch.release()
