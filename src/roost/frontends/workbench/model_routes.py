"""Routes that list, add, test, choose and remove models. No answer holds a key."""

import asyncio
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated
from urllib.parse import urlsplit

from msgspec import Meta, Struct
from msgspec.structs import replace

from roost.core.host import Host
from roost.core.readiness import problems
from roost.core.route import Request, Route
from roost.engine.probe import probe
from roost.frontends.workbench.new_model import NewModel, choice_from
from roost.models import routes, setup
from roost.models.selection import NoKey, NoModel, check_sign_in, endpoint_for
from roost.models.vendors import VENDORS
from roost.protocol import background
from roost.protocol.errors import ConfigError, ModelError, NotFound, RoostError, UsageError, about
from roost.protocol.messages import Json
from roost.protocol.redaction import Redactor
from roost.settings.config import Config
from roost.settings.edit import remove_credential, remove_key, store_credential, update_settings
from roost.settings.layers import read_layer
from roost.settings.load import load_beside
from roost.settings.schema import ModelEntry
from roost.settings.secrets import known_secrets

_LOOK_SECONDS = 2


class Listed(Struct):
    name: str  # what `/model` takes
    provider: str | None = None
    model: str | None = None
    host: str | None = None
    key: str | None = None  # where it is kept
    removable: bool = False
    problem: str | None = None
    key_variable: str | None = None  # under which a new key would be stored, if one can be


class Models(Struct):
    models: list[Listed]
    active: str | None


class Named(Struct):
    name: str


class NewKey(Named):
    key: Annotated[str, Meta(max_length=4000)]


async def list_models(request: Request[None]) -> Models:
    """List the models. `active` is the one that a new chat gets, and null while there is none."""
    config, found = _config(request.host), await _models(request.host)
    for listed in found.models:
        if not listed.problem and await _leads_nowhere(config, listed.name):
            listed.problem = f"The default, {listed.name}, is not one of your models. Choose another."
    return found


async def list_providers(request: Request[None]) -> Json:
    """List the vendors that work by name."""
    config = _config(request.host)
    rows = [
        {"id": vendor.id, "title": vendor.title, "hosted": vendor.hosted, "keys_page": vendor.keys_page}
        | {"base_url": vendor.base_url, "models": [card.name for card in vendor.tiers]}
        | {"key": str(routes.find_key(config, *vendor.key_variables) or "") or None}
        for vendor in VENDORS.values()
        if not vendor.cloud
    ]
    return {"providers": rows}


async def look_for_server(request: Request[None]) -> Json:
    """Ask a local server, such as Ollama, whether it is running and which models it has."""
    from roost.models.listing import listed as served  # an idle daemon needs no HTTP client

    vendor = VENDORS.get(request.path["provider"])
    if not vendor or vendor.hosted:
        raise NotFound(f"{request.path['provider'][:80]!r} is no local server.")
    route = setup.route_of(_config(request.host), setup.Choice(vendor.id, ModelEntry(provider=vendor.id)))
    headers = {"Authorization": f"Bearer {route.key.value}"} if route.key and route.key.value else {}
    try:
        rows = await served(f"{route.entry.base_url}/models", headers)
    except ModelError:
        return {"address": _host(route), "running": False, "models": []}
    return {"address": _host(route), "running": True, "models": [row.id for row in rows]}


async def add_model(request: Request[NewModel]) -> Json:
    """Play a test turn and, only if it succeeds, save the model as the default."""
    config, new = _config(request.host), request.body
    read_layer(config.home / "config.yaml")  # a broken file is refused before a key is stored
    with _without_keys(config, new.key.strip()):
        choice = await choice_from(config, new)
        probed = await probe(setup.with_choice(config, choice), choice.ref)
    warnings = await background.finish(lambda: _save(request.host, choice))  # a keychain may wait
    request.host.reload()
    warnings += [problem.text for problem in await problems(request.host.config)]
    return {"name": choice.ref, "warnings": probed.doubts + warnings}


async def change_key(request: Request[NewKey]) -> Json:
    """Play a test turn with a new key and, only if it succeeds, store that in place of the old one."""
    config, name, key = _config(request.host), request.body.name, request.body.key.strip()
    if not (variable := (await _require(request.host, name)).key_variable):
        raise UsageError(f"{name} takes no key that Roost stores.")
    with about("key"), _without_keys(config, key):
        if not key:
            raise UsageError("Type the new key.")
        probed = await probe(replace(config, typed_keys={variable: key}), name)
    await background.finish(lambda: store_credential(config.home, variable, key, in_keychain=True))
    request.host.reload()
    return {"name": name, "warnings": probed.doubts}


async def try_model(request: Request[Named]) -> Json:
    """Play a test turn with a listed model."""
    config = _config(request.host)
    await _require(request.host, request.body.name)
    with _without_keys(config):
        probed = await probe(config, request.body.name)
    return {"answered": probed.model, "warnings": probed.doubts}


async def choose_model(request: Request[Named]) -> Json:
    """Make a listed model the default."""
    await _require(request.host, request.body.name)
    warnings = _save(request.host, setup.Choice(request.body.name))
    request.host.reload()
    warnings += [problem.text for problem in await problems(request.host.config)]
    return {"name": request.body.name, "warnings": warnings}


async def remove_model(request: Request[None]) -> Json:
    """Remove a model from the home's settings, and its stored key if no other model uses that."""
    config, name = _config(request.host), request.query.get("name", "")
    settings, path = config.settings, config.home / "config.yaml"
    listed = await _require(request.host, name)
    if not listed.removable:
        raise UsageError(f"{name} is not in {path}: it comes from a flag or your environment.")
    if name in (*settings.fallback, *settings.tiers.values()):
        raise UsageError(f"{name} is named under `fallback` or `tiers` in {path}. Take it out there first.")
    others = [other for other in settings.models if other != name]
    if settings.model == name and others:
        update_settings(path, {"model": min(others, key=lambda other: bool(_listed(config, other).problem))})
    elif settings.model == name:
        remove_key(path, "model")
    remove_key(path, "models", name)
    rest = _config(request.host)
    variable = _key_variable(config, name)
    in_use = [_key_variable(rest, ref) for ref in (*others, rest.settings.model, *settings.fallback) if ref]
    if (
        variable
        and variable not in in_use
        and not re.search(rf"\b{re.escape(variable)}\b", repr(rest.written))
    ):
        await background.finish(lambda: remove_credential(config.home, variable))
    request.host.reload()
    return {"status": "deleted"}


def _config(host: Host) -> Config:
    """As the files are now. A model applies in every folder, so no .env has a say."""
    return replace(load_beside(host.config, host.config.cwd, host.config.overrides), dotenv={})


async def _models(host: Host) -> Models:
    config = _config(host)
    active = host.options.model or await default_model(config)
    names = dict.fromkeys(filter(None, (*config.settings.models, config.settings.model, active)))
    return Models([_listed(config, name) for name in names], active)


async def default_model(config: Config) -> str | None:
    named = config.environ.get("ROOST_MODEL")
    if "ROOST_BASE_URL" in config.environ:
        return f"custom/{named}" if named else "custom"
    if named := named or config.settings.model:
        return named
    try:
        route = routes.resolve(config)
    except ConfigError:  # the folder's .env is at fault, which opening a session there will say
        return None
    try:
        async with asyncio.timeout(_LOOK_SECONDS):
            return (await endpoint_for(route)).info.id
    except (NoModel, TimeoutError):
        return None
    except ConfigError:
        return route.entry.provider


def _listed(config: Config, name: str) -> Listed:
    removable = name in (*config.settings.models, config.settings.model)
    try:
        route = routes.resolve(config, name)
    except ConfigError as error:
        return Listed(name, removable=removable, problem=_redactor(config).text(str(error)))
    key = str(route.key) if route.key else None
    listed = Listed(name, route.entry.provider, route.entry.name, _host(route), key, removable)
    variable = route.key.variable if route.key else None
    try:
        check_sign_in(route)
    except NoKey as error:
        variable = error.variable
        listed.problem = f"{name} has no stored key. Add one in Settings, or choose another model."
    except ConfigError as error:
        listed.problem = _redactor(config).text(str(error))
    if variable and variable not in config.environ:  # an exported key would win over a stored one
        listed.key_variable = variable
    return listed


async def _leads_nowhere(config: Config, name: str) -> bool:
    """A name whose entry is gone is looked for on Ollama, for want of any other server."""
    try:
        if (route := routes.resolve(config, name)).last_resort:
            async with asyncio.timeout(_LOOK_SECONDS):
                await endpoint_for(route)
    except (ConfigError, TimeoutError) as error:
        return isinstance(error, NoModel)
    return False


def _host(route: routes.ModelRoute) -> str | None:
    return urlsplit(route.entry.base_url or "").netloc.rpartition("@")[2] or None


def _key_variable(config: Config, name: str) -> str | None:
    try:
        key = routes.resolve(config, name).key
    except ConfigError:
        entry = config.settings.models.get(name)
        return entry.api_key_env if entry else None
    return key.variable if key else None


async def _require(host: Host, name: str) -> Listed:
    for listed in (await _models(host)).models:
        if listed.name == name:
            return listed
    raise NotFound(f"There is no model {name[:80]!r}. GET /models lists them.")


def _save(host: Host, choice: setup.Choice) -> list[str]:
    config = _config(host)
    old = config.settings.model or ""
    provider, _, name = old.partition("/")
    if old not in config.settings.models and provider in (*VENDORS, "local"):
        # Only `model` names it, so it would drop off the list.
        kept = setup.written(ModelEntry(name, provider))
        update_settings(config.home / "config.yaml", {"models": {old: kept}})
    warnings = setup.save(config, choice)
    if (flagged := host.options.model) not in (None, choice.ref):
        warnings.append(f"New chats use {flagged} until you start `roost serve` without naming a model.")
    return warnings


def _redactor(config: Config, *given: str) -> Redactor:
    exported = (config.environ.get(name, "") for name in routes.key_variables(config))
    return Redactor([*given, *exported, *known_secrets(config)])


@contextmanager
def _without_keys(config: Config, *given: str) -> Iterator[None]:
    """A server may repeat the key in its refusal."""
    try:
        yield
    except RoostError as error:
        redacted = ConfigError(_redactor(config, *given).text(str(error)))
        redacted.field = error.field
        raise redacted from None


ROUTES = (
    Route("GET", "/models", list_models, returns=Models),
    Route("GET", "/models/providers", list_providers),
    Route("GET", "/models/providers/{provider}", look_for_server),
    Route("POST", "/models", add_model, NewModel, status=201, cancellable=True),
    Route("PUT", "/models/key", change_key, NewKey, cancellable=True),
    Route("POST", "/models/test", try_model, Named),
    Route("PUT", "/models/active", choose_model, Named),
    Route("DELETE", "/models", remove_model, query=("name",)),
)
