"""HTTP and WebSocket for the adapters. Every failure is a `ChannelError` without a secret in it."""

import asyncio
import re
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import asynccontextmanager, suppress
from datetime import timedelta
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import urlencode

import msgspec

from roost.features.resident.channels.adapter import ChannelError
from roost.protocol.errors import ConfigError
from roost.protocol.redaction import HIDDEN
from roost.settings.proxies import proxy_for
from roost.system.allocator import small_pages

with small_pages():
    from pyreqwest.client import Client, ClientBuilder
    from pyreqwest.exceptions import PyreqwestError
    from pyreqwest.http import Url
    from pyreqwest.proxy import ProxyBuilder

if TYPE_CHECKING:
    from websockets.asyncio.client import ClientConnection

MAX_BYTES = 32 << 20
MAX_REDIRECTS = 3
DOWNLOAD_SECONDS = 120
# In JSON: an escaped backslash or a whole surrogate pair, which stay, or else half of a pair.
_SURROGATES = re.compile(rb"(?i)(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..")


class TooManyRequestsError(ChannelError):
    """HTTP 429."""


class ApiResponse(NamedTuple):
    status: int
    headers: dict[str, str]  # by lower-case name
    body: Any  # JSON, or else text


class Api:
    """Requests to one service. Its `headers` go to no other origin."""

    def __init__(
        self, base_url: str, headers: Mapping[str, str] | None = None, secrets: Iterable[str] = ()
    ) -> None:
        self.headers = dict(headers or {})
        self._base = base_url.rstrip("/")
        self._secrets = [secret for secret in secrets if secret]
        self._clients: dict[str | None, Client] = {}  # by proxy, since a download may be on another host

    async def call(
        self,
        method: str,
        path: str,
        json: Any = None,
        query: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
        timeout: float = 30,
    ) -> ApiResponse:
        """A 429 or a 5xx raises; any other status is the caller's to judge. No redirect is followed."""
        url = self._url(f"{path}?{urlencode(query)}" if query else path)
        content = None if json is None else msgspec.json.encode(json)
        typed = {} if json is None else {"Content-Type": "application/json; charset=utf-8"}
        sent = self._own_headers(url) | typed | dict(headers or {})
        status, received, body = await self._exchange(method, url, sent, content, MAX_BYTES, timeout)
        return ApiResponse(status, received, _decoded(body))

    async def download(self, url_or_path: str, limit: int, headers: Mapping[str, str] | None = None) -> bytes:
        """`headers` go to the first address, whatever its origin, and follow no redirect away from it."""
        url = first = self._url(url_or_path)
        for _ in range(MAX_REDIRECTS + 1):
            given = dict(headers or {}) if url.origin_ascii == first.origin_ascii else {}
            sent = self._own_headers(url) | given
            status, received, body = await self._exchange("GET", url, sent, None, limit, DOWNLOAD_SECONDS)
            if status == 200:
                return body
            if status not in (301, 302, 303, 307, 308) or "location" not in received:
                break
            try:
                url = url.join(received["location"])
            except ValueError:
                break
        raise ChannelError(f"{first.origin_ascii} answered {status} to a download.")

    async def close(self) -> None:
        clients, self._clients = self._clients, {}
        for client in clients.values():
            await client.close()

    def scrubbed(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, HIDDEN)
        return text

    def _url(self, path: str) -> Url:
        absolute = path.startswith(("http://", "https://"))
        url = path if absolute or not path else f"{self._base}/{path.removeprefix('/')}"
        url = url or self._base
        if not (url.lower().startswith(("http://", "https://")) and Url.is_valid(url)):
            raise ChannelError("The service's address is not valid: it needs http:// or https:// and a host.")
        return Url(url)

    def _own_headers(self, url: Url) -> dict[str, str]:
        return self.headers if url.origin_ascii == self._url("").origin_ascii else {}

    async def _exchange(
        self, method: str, url: Url, headers: dict[str, str], body: bytes | None, limit: int, timeout: float
    ) -> tuple[int, dict[str, str], bytes]:
        try:
            async with asyncio.timeout(timeout):
                status, received, content = await self._send(method, url, headers, body, limit)
        except TimeoutError:
            raise ChannelError(f"{url.origin_ascii} was silent for {timeout:g} s.", retryable=True) from None
        except ValueError:  # its text may quote a header
            raise ChannelError(f"A request to {url.origin_ascii} is malformed. Check the settings.") from None
        except PyreqwestError as error:
            causes = (getattr(error, "details", None) or {}).get("causes")
            cause = self.scrubbed(causes[-1]["message"] if causes else type(error).__name__)
            raise ChannelError(f"Cannot reach {url.origin_ascii}: {cause}", retryable=True) from None
        if status == 429 or status >= 500:
            wait = _retry_after(received, _decoded(content))
            kind = TooManyRequestsError if status == 429 else ChannelError
            raise kind(f"{url.origin_ascii} answered {status}.", retryable=True, retry_after=wait)
        return status, received, content

    async def _send(
        self, method: str, url: Url, headers: dict[str, str], body: bytes | None, limit: int
    ) -> tuple[int, dict[str, str], bytes]:
        request = self._client(_proxy(url)).request(method, url).headers(headers)
        if body is not None:
            request = request.body_bytes(body)
        try:
            async with request.build_streamed() as response:
                _honour_cancel()
                content = bytearray()
                while (chunk := await response.body_reader.read_chunk()) is not None:
                    _honour_cancel()
                    content += chunk
                    if len(content) > limit:
                        raise ChannelError(f"It is larger than {limit:,} bytes.")
                received = {name.lower(): value for name, value in response.headers.items()}
                return response.status, received, bytes(content)
        finally:
            _honour_cancel()

    def _client(self, proxy: str | None) -> Client:
        if proxy not in self._clients:
            builder = ClientBuilder().user_agent("roost").follow_redirects(False).no_proxy()
            if proxy:
                builder = builder.proxy(ProxyBuilder.all(proxy))
            self._clients[proxy] = builder.connect_timeout(timedelta(seconds=10)).build()
        return self._clients[proxy]


@asynccontextmanager
async def websocket(
    url: str, headers: Mapping[str, str] | None = None, **options: Any
) -> AsyncIterator["ClientConnection"]:
    """`options` are those of `websockets.connect`. A refusal with 401 or 403 is not retryable."""
    from websockets.asyncio.client import connect
    from websockets.exceptions import InvalidStatus, WebSocketException

    if not (url.startswith(("ws://", "wss://")) and Url.is_valid(url)):
        raise ChannelError("The WebSocket's address is not valid: it needs ws:// or wss:// and a host.")
    origin = Url(url).origin_ascii  # the rest often holds a ticket
    defaults: dict[str, Any] = {"max_size": MAX_BYTES, "close_timeout": 1, "user_agent_header": "roost"}
    defaults["proxy"] = _proxy(Url(url))
    try:
        async with connect(url, additional_headers=headers, **(defaults | options)) as socket:
            yield socket
    except InvalidStatus as error:
        status = error.response.status_code
        raise ChannelError(f"{origin} answered {status}.", retryable=status not in (401, 403)) from None
    except (WebSocketException, OSError, EOFError) as error:
        cause = type(error).__name__
        raise ChannelError(f"The connection to {origin} failed ({cause}).", retryable=True) from None


def _decoded(body: bytes) -> Any:
    """Half an emoji in one person's message must not make a whole batch unreadable."""
    try:
        return msgspec.json.decode(_SURROGATES.sub(lambda found: found[1] or b"?", body))
    except (ValueError, RecursionError):
        return body.decode(errors="replace")


def _retry_after(headers: Mapping[str, str], body: Any) -> float | None:
    """The standard header, Feishu's header, and where Telegram and Matrix put it in the body."""
    for find in (
        lambda: headers["retry-after"],
        lambda: headers["x-ogw-ratelimit-reset"],
        lambda: body["parameters"]["retry_after"],
        lambda: body["retry_after_ms"] / 1000,
    ):
        with suppress(LookupError, TypeError, ValueError):
            if (seconds := float(find())) >= 0:
                return seconds
    return None


def _proxy(url: Url) -> str | None:
    try:
        return proxy_for(str(url))
    except ConfigError as error:
        raise ChannelError(str(error)) from None


def _honour_cancel() -> None:
    """pyreqwest drops a cancel, the time limit's too, that comes just as its result is ready."""
    if (task := asyncio.current_task()) and task.cancelling():
        raise asyncio.CancelledError
