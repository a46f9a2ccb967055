"""HTTP for the model adapters. No other module of theirs knows the client library."""

import asyncio
import atexit
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from datetime import timedelta
from typing import Any

import msgspec

from roost.core.cancellation import cancellable
from roost.models.wire.failures import Unreachable, explanation
from roost.protocol.errors import ConfigError, ModelError
from roost.settings.proxies import proxy_for
from roost.system.allocator import small_pages

with small_pages():
    from pyreqwest.client import Client, ClientBuilder
    from pyreqwest.http import Url
    from pyreqwest.request import StreamRequest
    from pyreqwest.response import Response as RawResponse

MAX_BYTES = 32 * 2**20  # of a whole body, or of one event in a stream
CONNECT_SECONDS = 10

# The client's thread may still want the GIL after its last result. If the interpreter shuts down under it,
# the process aborts. The `roost` command skips the shutdown; this is for programs that import Roost.
atexit.register(time.sleep, 0.05)


def _client_error() -> type[Exception]:
    """For `except`, which asks only once something is raised: the module is slow to import."""
    from pyreqwest.exceptions import PyreqwestError

    return PyreqwestError


class Response:
    def __init__(self, raw: RawResponse) -> None:
        self.status = raw.status
        self.header = raw.get_header
        self.secrets: list[bytes] = []  # `rest` hides these
        self._body = raw.body_reader

    async def read(self) -> bytes:
        """The next bytes to arrive; none at the end."""
        while (chunk := await cancellable(self._body.read_chunk())) is not None:
            if chunk:
                return bytes(chunk)
        return b""

    async def rest(self) -> bytes:
        body = bytearray()
        while chunk := await self.read():
            body += chunk
            if len(body) > MAX_BYTES:
                raise ModelError(f"the answer is larger than {MAX_BYTES >> 20} MiB")
        for secret in self.secrets:
            body = body.replace(secret, b"[key]")
        return bytes(body)

    async def drain(self, seconds: float) -> None:
        """A socket is reused only if its body was read to the end."""
        try:
            async with asyncio.timeout(seconds):
                while await self.read():
                    pass
        except (TimeoutError, _client_error()):
            pass


class Connection:
    """Requests to one URL, over sockets that are kept alive. Redirects are never followed."""

    def __init__(self, url: str, headers: Mapping[str, str], idle_timeout: float) -> None:
        self._url = _parse(url)
        self._headers = {"content-type": "application/json"} | {k.lower(): v for k, v in headers.items()}
        self._idle_timeout = idle_timeout
        self._client: Client | None = None
        self.address = self._url.origin_ascii + self._url.path  # without a password or a query

    @asynccontextmanager
    async def send(
        self, method: str, body: bytes | None = None, headers: dict[str, str] | None = None
    ) -> AsyncIterator[Response]:
        try:
            async with AsyncExitStack() as stack:
                reused = self._client is not None
                try:
                    raw = await stack.enter_async_context(self._request(method, body, headers))
                except _client_error() as error:
                    from pyreqwest.exceptions import RequestTimeoutError

                    # Some servers, llama.cpp among them, close a kept socket without saying so.
                    if not reused or isinstance(error, RequestTimeoutError):
                        raise
                    raw = await stack.enter_async_context(self._request(method, body, headers))
                yield Response(raw)
        except _client_error() as error:
            raise self._failure(error) from None

    def _request(self, method: str, body: bytes | None, headers: dict[str, str] | None) -> StreamRequest:
        self._client = self._client or self._connect()
        request = self._client.request(method, self._url).headers(self._headers | (headers or {}))
        if body is not None:
            request = request.body_bytes(body)
        # With any buffer, a short stream would arrive all at once at its end.
        return request.streamed_read_buffer_limit(0).build_streamed()

    async def aclose(self) -> None:
        client, self._client = self._client, None
        if client:
            await client.close()

    def _connect(self) -> Client:
        builder = (
            ClientBuilder()
            .user_agent("roost")
            .follow_redirects(False)
            .no_proxy()
            .connect_timeout(timedelta(seconds=CONNECT_SECONDS))
            .read_timeout(timedelta(seconds=self._idle_timeout))
        )
        try:
            proxy = proxy_for(str(self._url))
        except ConfigError as error:
            raise ModelError(str(error)) from None
        if proxy:
            from pyreqwest.proxy import ProxyBuilder

            builder = builder.proxy(ProxyBuilder.all(proxy))
        elif self._url.scheme == "http":
            # No TLS can happen here (no proxy, no redirect), and this skips loading the root store.
            builder = builder.danger_accept_invalid_certs(True)
        return builder.build()

    def _failure(self, error: Exception) -> ModelError:
        from pyreqwest.exceptions import ConnectError, ConnectTimeoutError, RequestTimeoutError

        causes = (getattr(error, "details", None) or {}).get("causes")
        cause = causes[-1]["message"] if causes else type(error).__name__
        if isinstance(error, ConnectError | ConnectTimeoutError):
            return Unreachable(f"cannot connect to {self.address}: {cause}", retryable=True)
        if isinstance(error, RequestTimeoutError):
            return ModelError(f"{self.address} was silent for {self._idle_timeout:g} s", retryable=True)
        if isinstance(error, ValueError):
            return ModelError(f"cannot make a request to {self.address}: {cause}")
        return ModelError(f"the connection to {self.address} broke: {cause}", retryable=True)


async def get_json(url: str, *, timeout: float, headers: Mapping[str, str] | None = None) -> Any:
    """`timeout` is in seconds of silence. Any failure is a `ModelError`."""
    return await _exchange("GET", url, None, timeout, headers)


async def post_json(url: str, body: Any, *, timeout: float, headers: Mapping[str, str] | None = None) -> Any:
    """Like `get_json`, with `body` sent as JSON."""
    return await _exchange("POST", url, msgspec.json.encode(body), timeout, headers)


async def _exchange(
    method: str, url: str, body: bytes | None, timeout: float, headers: Mapping[str, str] | None
) -> Any:
    connection = Connection(url, headers or {}, timeout)
    async with aclosing(connection), connection.send(method, body) as response:
        answer = await response.rest()
    if response.status >= 300:
        secrets = [value.removeprefix("Bearer ") for value in (headers or {}).values()]
        said = f"{connection.address} answered {response.status}: {explanation(answer, secrets)}"
        # A 401 ends when the key is corrected.
        raise ModelError(said, retryable=response.status in (401, 408, 429) or response.status >= 500)
    try:
        return msgspec.json.decode(answer)
    except (ValueError, RecursionError):
        raise ModelError(f"{connection.address} did not answer with JSON") from None


def _parse(url: str) -> Url:
    if not (url.lower().startswith(("http://", "https://")) and Url.is_valid(url)):
        shown = url.partition("?")[0].rpartition("@")[2]
        raise ModelError(f"{shown!r} is not a valid address: it needs http:// or https:// and a host")
    return Url(url)
