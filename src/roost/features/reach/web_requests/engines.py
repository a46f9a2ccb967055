"""The search services, and how each is asked."""

import msgspec
from msgspec import Struct
from pyreqwest.http import Url

from roost.console.finding import Finding
from roost.console.text import one_line
from roost.core.context import Context
from roost.features.reach.web_requests.choice import search_service
from roost.features.reach.web_requests.settings import SEARCH_KEYS, WEB
from roost.features.reach.web_requests.transport import Response, exchange
from roost.models.routes import find_key
from roost.protocol.errors import ToolError
from roost.protocol.redaction import HIDDEN
from roost.settings.config import Config

ENDPOINTS = {
    "tavily": "https://api.tavily.com/search",
    "brave": "https://api.search.brave.com/res/v1/web/search",
}
_SET_UP = "Set TAVILY_API_KEY or BRAVE_API_KEY, or set web.searxng_url to a SearXNG address."


class Hit(Struct, frozen=True):
    url: str | None = None  # SearXNG has results without one
    title: str | None = None
    content: str | None = None
    description: str | None = None  # Brave's name for `content`


class _Results(Struct, frozen=True):
    results: tuple[Hit, ...] = ()


class _Answer(_Results, frozen=True):
    web: _Results | None = None  # Brave's results are in here
    unresponsive_engines: tuple[tuple[str, str], ...] = ()  # SearXNG's, each with its cause


class Engine(Struct, frozen=True):
    name: str
    url: Url
    key: str = ""

    async def search(self, ctx: Context, query: str, count: int) -> tuple[Hit, ...]:
        response = await self._ask(ctx, query, count)
        if response.status != 200:
            passing = response.status == 429 or response.status >= 500
            told = f"{self.name} answered HTTP {response.status}. {self._reason(response.body)}"
            message = told.rstrip() + self._advice(response.status)
            raise ToolError("transient" if passing else "business", message)
        try:
            answer = msgspec.json.decode(response.body, type=_Answer)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise ToolError("business", f"The answer of {self.name} is unreadable: {error}") from None
        hits = tuple(hit for hit in (answer.web or answer).results if hit.url)
        if not hits and answer.unresponsive_engines:
            failed = one_line(", ".join(f"{name} ({why})" for name, why in answer.unresponsive_engines), 600)
            message = f"{self.name} found nothing, but these of its engines did not search: {failed}."
            raise ToolError("transient", message)
        return hits[:count]

    async def _ask(self, ctx: Context, query: str, count: int) -> Response:
        url, headers, method, body = self.url, {"Accept": "application/json"}, "GET", None
        if self.name == "tavily":
            headers |= {"Authorization": f"Bearer {self.key}", "Content-Type": "application/json"}
            method, body = "POST", msgspec.json.encode({"query": query, "max_results": count}).decode()
        elif self.name == "brave":
            headers["X-Subscription-Token"] = self.key
            url = url.extend_query({"q": query, "count": count, "text_decorations": "false"})
        else:
            url = url.extend_query({"q": query, "format": "json"})
        # The owner chose this address, so it may be a private one.
        return await exchange(ctx, url, private=True, method=method, headers=headers, body=body)

    def _reason(self, body: bytes) -> str:
        try:
            answer = msgspec.json.decode(body)
        except (ValueError, RecursionError):
            return ""
        match answer:  # Tavily's, Brave's and SearXNG's
            case {"detail": {"error": str(why)}} | {"error": {"detail": str(why)}} | {"error": str(why)}:
                return one_line(why.replace(self.key, HIDDEN) if self.key else why, 300)
        return ""

    def _advice(self, status: int) -> str:
        if self.name == "searxng":
            return " Add json to search.formats in its settings.yml." if status == 403 else ""
        return f" Check {SEARCH_KEYS[self.name]}." if status in (401, 403, 422) else ""


def choose(config: Config) -> Engine:
    web, name = config.settings[WEB], search_service(config)
    if name is None:
        unset = f"No search service is set up. {_SET_UP}"
        raise ToolError("business", "Web search is turned off: web.search is none." if web.search else unset)
    if variable := SEARCH_KEYS.get(name):
        if key := find_key(config, variable):
            return Engine(name, Url(ENDPOINTS[name]), key.value)
        raise ToolError("business", f"web.search is {name}, which needs a key. Set {variable}.")
    address = web.searxng_url or ""
    if not (address.startswith(("http://", "https://")) and Url.is_valid(address)):
        raise ToolError("business", "Set web.searxng_url to the http or https address of a SearXNG.")
    url = Url(address)
    return Engine("searxng", url.with_path(url.path.rstrip("/").removesuffix("/search") + "/search"))


def check_web_search(config: Config) -> Finding:
    try:
        return Finding("ok", f"through {choose(config).name}")
    except ToolError as error:
        web = config.settings[WEB]
        if web.search == "none":
            return Finding("skip", "turned off")
        if web.search or web.searxng_url:
            return Finding("warn", "not usable", str(error))
        return Finding("skip", "not set up", _SET_UP)
