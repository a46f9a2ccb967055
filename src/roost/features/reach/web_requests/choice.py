"""Which search service is set up. Apart from the engines, so that an idle daemon loads no HTTP client."""

from roost.features.reach.web_requests.settings import SEARCH_KEYS, WEB
from roost.models.routes import find_key
from roost.settings.config import Config


def search_service(config: Config) -> str | None:
    """Where a web search goes: what `web.search` names, or else the first that is set up."""
    web = config.settings[WEB]
    if web.search:
        return None if web.search == "none" else web.search
    with_key = (name for name, variable in SEARCH_KEYS.items() if find_key(config, variable))
    return next(with_key, "searxng" if web.searxng_url else None)
