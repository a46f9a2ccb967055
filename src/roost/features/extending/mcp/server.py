"""One configured server: its state, and the task that holds its connection."""

from __future__ import annotations

import asyncio
import os
import threading
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Literal, TypeVar

import msgspec

from roost.features.extending.mcp.catalog import Catalog, aliases, cache_file, is_recent, read_cache
from roost.features.extending.mcp.settings import McpServer
from roost.protocol.errors import ConfigError, ToolError
from roost.settings.config import Config
from roost.settings.files import write_text
from roost.system.programs import is_there

if TYPE_CHECKING:
    from concurrent.futures import Future

    from roost.features.extending.mcp.link import Link
    from roost.features.extending.mcp.oauth import OpenUrl

T = TypeVar("T")
State = Literal["disabled", "idle", "connecting", "connected", "failed"]

SLOW_SECONDS = 5.0
_CLOSE_SECONDS = 1.0


class Server:
    def __init__(self, name: str, spec: McpServer, config: Config, environ: Mapping[str, str]) -> None:
        self.name, self.spec = name, spec
        (folder,) = config.anchored("mcp_servers", name)
        self._home, self._environ = config.home, environ
        self._launch = _with_home(spec, config.environ.get("HOME") or os.path.expanduser("~"))
        self._cwd = folder / (self._launch.cwd or "")
        self._cache = cache_file(config.home, spec)
        self.catalog = None if spec.disabled else read_cache(self._cache)
        self.state: State = "disabled" if spec.disabled else "idle"
        self.problem = ""
        self.news: list[str] = []  # for the person; only the session's owner may write them to the log
        self.open_url: OpenUrl | None = None  # set to allow a login
        self._link: Link | None = None
        self._task: asyncio.Task[None] | None = None
        self._settled = asyncio.Event()
        self._renewing = asyncio.Lock()
        if not spec.disabled and (flaw := self._flaw()):
            self._fail(flaw)

    @property
    def can_wait(self) -> bool:
        """Whether its tools can be named without starting it."""
        return self.state == "idle" and self.catalog is not None and is_recent(self._cache)

    def start(self) -> None:
        """Connect in the background, unless that is done or under way."""
        if self.state not in ("idle", "failed"):
            return
        if flaw := self._flaw():
            self._fail(flaw)
            return
        self.state = "connecting"
        self._settled.clear()
        self._task = asyncio.create_task(self._hold())

    async def ready(self, patience: float | None = None) -> None:
        """Wait until it has connected or failed."""
        self.start()
        if self.state == "connecting":
            with suppress(TimeoutError):
                await asyncio.wait_for(self._settled.wait(), patience)

    async def close(self) -> None:
        if self._task and self._task.cancel():
            await asyncio.wait([self._task], timeout=_CLOSE_SECONDS)
            self._task.cancel()  # a remote server may never answer the farewell
        if self.state in ("connecting", "connected"):
            self.state = "idle"
        self._link = None
        self._settled.set()

    async def use(self, request: Callable[[Link], Awaitable[T]], *, renew: bool = True) -> T:
        """Make one request, which the server runs at most once. After a failure the next one reconnects."""
        async with self._renewing:
            self.start()
        await self.ready()
        link, holder = self._link, self._task
        if link is None or holder is None:
            raise ToolError(
                "transient", f"MCP server {self.name} is not available: {self.problem or self.state}"
            )
        from roost.features.extending.mcp.failures import DOUBT, explain, is_expired, is_lost, tool_error

        try:
            async with asyncio.timeout(self.spec.timeout):
                return await request(link)
        except TimeoutError:
            text = f"MCP server {self.name} did not answer in {self.spec.timeout:g} s. {DOUBT}"
            raise ToolError("transient", text) from None
        except Exception as error:
            if is_lost(error):
                await asyncio.wait([holder], timeout=_CLOSE_SECONDS)  # it knows the cause
                cause = self.problem or explain(error, self.name)
                await self._drop(link)
                raise ToolError("transient", f"Lost MCP server {self.name}: {cause}\n{DOUBT}") from None
            if not (renew and is_expired(error)):
                raise tool_error(error, self.name) from None
        await self._drop(link)
        return await self.use(request, renew=False)

    async def _drop(self, link: Link) -> None:
        """Unless a request that failed beside this one has already replaced it."""
        async with self._renewing:
            if self._link is link:
                await self.close()

    async def _hold(self) -> None:
        await asyncio.wrap_future(_import_sdk())
        from roost.features.extending.mcp.failures import explain
        from roost.features.extending.mcp.link import connect

        tail, changed = bytearray(), asyncio.Event()
        late = f"MCP server {self.name} is slow to start. Its tools will be added when it is up."
        warning = asyncio.get_running_loop().call_later(SLOW_SECONDS, self.news.append, late)
        try:
            async with (
                asyncio.timeout(self.spec.start_timeout) as deadline,
                connect(
                    self._launch, self._home, self._cwd, self._environ, tail, changed, self.open_url
                ) as link,
            ):
                self._remember(await link.catalog())
                deadline.reschedule(None)
                warning.cancel()
                self._link, self.state, self.problem = link, "connected", ""
                self._settled.set()
                while await changed.wait():
                    changed.clear()
                    self._remember(await link.catalog())
        except Exception as error:
            timed_out = f"it did not start in {self.spec.start_timeout:g} s"
            cause = timed_out if isinstance(error, TimeoutError) else explain(error, self.name)
            output = tail.decode(errors="replace").strip()
            self._fail(f"{cause}. Its last output:\n{output}" if output else cause)
        finally:
            warning.cancel()

    def _remember(self, catalog: Catalog) -> None:
        if catalog != self.catalog:
            self.catalog = catalog
            self.news += [
                f"{alias} is left out: its name or input schema is malformed."
                for alias in aliases(self.name, catalog.malformed)
            ]
            try:
                write_text(self._cache, msgspec.json.encode(catalog).decode())
            except ConfigError as error:
                self.news.append(f"The tool list of MCP server {self.name} was not saved: {error}")
        else:
            with suppress(OSError):
                os.utime(self._cache)

    def _fail(self, problem: str) -> None:
        if problem != self.problem:
            self.news.append(f"MCP server {self.name} failed: {problem}")
        self._link, self.state, self.problem = None, "failed", problem
        self._settled.set()

    def _flaw(self) -> str | None:
        """What is wrong that can be seen without the SDK, so that even the shortest run reports it."""
        spec, oauth = self._launch, self.spec.oauth
        if bool(spec.command) == bool(spec.url):
            return "give it either `command` or `url`"
        if spec.type == "sse":
            return "the old SSE transport is not supported; use its Streamable HTTP address"
        if (oauth.grant == "client_credentials" or oauth.private_key) and not (
            oauth.client_id and oauth.issuer
        ):
            return "`oauth.private_key` and `client_credentials` need `oauth.client_id` and `oauth.issuer`"
        if spec.url and not spec.url.lower().startswith(("http://", "https://")):
            return "its `url` must begin with http:// or https://"
        if spec.command:
            if not os.path.isdir(self._cwd):
                return f"there is no folder {str(self._cwd)!r}"
            if not is_there(spec.command, {**self._environ, **spec.env}, self._cwd):
                return f"there is no program {spec.command!r}"
        return None


def _with_home(spec: McpServer, home: str) -> McpServer:
    """No shell starts a server, so nothing else would expand `~`."""

    def expand(word: str) -> str:
        return home + word[1:] if word.partition("/")[0] == "~" else word

    command, cwd = (word and expand(word) for word in (spec.command, spec.cwd))
    return msgspec.structs.replace(spec, command=command, args=tuple(map(expand, spec.args)), cwd=cwd)


@cache
def _import_sdk() -> Future[None]:
    """In a daemon thread, because the event loop's own threads are waited for at exit."""
    from concurrent.futures import Future

    done = Future[None]()
    done.set_running_or_notify_cancel()

    def work() -> None:
        try:
            import_module("roost.features.extending.mcp.link")
        finally:
            done.set_result(None)

    threading.Thread(target=work, daemon=True).start()
    return done
