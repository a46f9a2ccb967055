"""Routes that choose the web search service. No answer holds a key."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from roost.core.route import Request, Route
from roost.features.reach.web_requests.choice import search_service
from roost.features.reach.web_requests.settings import SEARCH_KEYS
from roost.models.routes import checked_url, find_key
from roost.protocol import background
from roost.protocol.errors import NotFound, UsageError, about
from roost.protocol.messages import Json
from roost.settings.config import Config
from roost.settings.edit import remove_credential, store_credential, update_settings
from roost.settings.layers import read_layer


class Search(Struct, forbid_unknown_fields=True):
    search: Literal["tavily", "brave", "searxng"] | None
    searxng_url: Annotated[str, Meta(max_length=2000)] = ""
    key: Annotated[str, Meta(max_length=4000)] = ""  # empty keeps the stored one


async def get_search(request: Request[None]) -> Json:
    """Show where web searches go, and which services have a key."""
    return _shown(request.config())


async def put_search(request: Request[Search]) -> Json:
    """Choose the web search service, or none, and store its key."""
    config, service, key = request.config(), request.body.search, request.body.key.strip()
    path = config.home / "config.yaml"
    read_layer(path)  # a broken file is refused before a key is stored
    if service is None:
        update_settings(path, {"web": {"search": "none"}})  # unset, a stored key would choose one
    elif service == "searxng":
        with about("searxng_url"):
            url = checked_url(request.body.searxng_url, "The SearXNG address")
            if "@" in url or "${" in url:
                raise UsageError("The SearXNG address must hold no name, password or variable.")
        update_settings(path, {"web": {"search": service, "searxng_url": url}})
    else:
        if not (key or find_key(config, SEARCH_KEYS[service])):
            with about("key"):
                raise UsageError(f"{service.title()} needs a key.")
        if key:
            store_credential(config.home, SEARCH_KEYS[service], key)
        update_settings(path, {"web": {"search": service}})
    request.host.reload()
    return _shown(request.host.config)


async def remove_key(request: Request[None]) -> Json:
    """Delete a service's stored key. If searches went there and it has no other, they are switched off."""
    config, service = request.config(), request.path["service"]
    if service not in _stored(config):
        raise NotFound(f"Roost has stored no key for {service[:80]!r}.")
    read_layer(path := config.home / "config.yaml")
    await background.finish(lambda: remove_credential(config.home, SEARCH_KEYS[service]))
    if search_service(config) == service and not find_key(request.config(), SEARCH_KEYS[service]):
        update_settings(path, {"web": {"search": "none"}})  # or another service would get the queries unasked
    request.host.reload()
    return _shown(request.host.config)


def _stored(config: Config) -> list[str]:
    held = {*config.credentials, *config.keychain.entries}
    return [service for service, variable in SEARCH_KEYS.items() if variable in held]


def _shown(config: Config) -> Json:
    keys = {service: bool(find_key(config, variable)) for service, variable in SEARCH_KEYS.items()}
    url = config.written.get("web", {}).get("searxng_url")  # as written: a `${NAME}` may be a secret
    exported = {service: variable for service, variable in SEARCH_KEYS.items() if variable in config.environ}
    places = {"keys": keys, "stored": _stored(config), "exported": exported}
    return {"search": search_service(config), "searxng_url": url} | places


ROUTES = (
    Route("GET", "/web-search", get_search),
    Route("PUT", "/web-search", put_search, Search),
    Route("DELETE", "/web-search/keys/{service}", remove_key),
)
