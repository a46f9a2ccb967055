"""Gets a session's first command ready while Roost waits anyway: for the model, or for a checkpoint."""

import asyncio
import threading
from contextlib import suppress
from copy import copy
from importlib import import_module

from roost.core.context import Context
from roost.core.plugin import Plugin, PreparedCall
from roost.policy.gate import Gate
from roost.protocol.effects import Confinement, Run
from roost.protocol.errors import RoostError
from roost.protocol.events import Outcome
from roost.system import MACOS

_THINKING_SECONDS = 0.2  # by then the request is sent, and the processor has nothing else to do


class HeadStart(Plugin):
    _timer: asyncio.TimerHandle | None = None
    _begun = False
    _network: asyncio.Task[list[str]] | None = None

    async def before_request(self, ctx: Context) -> None:
        self._stop_timer()
        # Elsewhere a command is less likely, and the folder may be a whole home.
        if not self._begun and ctx.workspace.repository and "bash" in ctx.tools:
            self._timer = asyncio.get_running_loop().call_later(_THINKING_SECONDS, self._begin, None)

    async def before_tool(self, ctx: Context, prepared: PreparedCall) -> None:
        self._stop_timer()
        if ctx.confinement == "none" or not prepared.changes:
            return
        if ctx.confinement == "full" and not MACOS and not self._network:
            self._network = asyncio.create_task(ctx.workspace.processes.forwarder.network.entrance())
        if not self._begun and ctx.workspace.repository:
            self._begin(ctx.confinement)

    async def turn_end(self, ctx: Context, outcome: Outcome) -> None:
        self._stop_timer()

    async def session_end(self) -> None:
        self._stop_timer()
        if self._network:
            await self._network

    def _stop_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None

    def _begin(self, confinement: Confinement | None) -> None:
        self._begun = True
        gate = copy(self.session.gate)  # or the thread could put back rules that were replaced meanwhile
        threading.Thread(target=self._prepare, args=(gate, confinement), daemon=True).start()  # no exit waits

    def _prepare(self, gate: Gate, confinement: Confinement | None) -> None:
        """It only fills caches. The command does each step again, and reports what fails."""
        from roost.core.confinement import look_ahead

        for name in ("core.foreground", "workspace.spawn", "workspace.sandbox.forwarding"):
            import_module(f"roost.{name}")
        with suppress(OSError, RoostError):
            # Judging a command loads the parser and tries the sandbox.
            look_ahead(gate.paths, confinement or gate.judge("bash", [Run("ls")]).confinement)
