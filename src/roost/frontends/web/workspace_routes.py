"""Routes that list folders with their sessions, and browse, open, remove and trust them."""

import asyncio
import os
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from roost.core.host import Host
from roost.core.route import Request, Route
from roost.frontends.web import workspaces
from roost.frontends.web.session_routes import in_thread
from roost.protocol.errors import NotFound, RoostError, UsageError, describe
from roost.settings import trust
from roost.settings.load import load_beside
from roost.store import inbox
from roost.store.runs import DAEMON
from roost.store.sessions import SessionRow, storable
from roost.store.store import Store

_FIRST_SESSIONS = 6
_MAX_FOLDERS = 500
_CHOOSE_FOLDER = (
    "on run arguments",
    "activate",
    "POSIX path of (choose folder default location (POSIX file (item 1 of arguments)))",
    "end run",
)
_CANCELLED = b"(-128)"  # AppleScript's number for it


class Changed(RoostError):
    http_status = 409


class Sessions(Struct):
    sessions: list[SessionRow]  # one with an unanswered question has the status `waiting`
    more: bool


class Workspace(Sessions):
    path: str
    asks: list[str]  # what its settings want and do not get until it is trusted
    problem: str | None  # why no chat can start there


class Overview(Struct):
    workspaces: list[Workspace]
    more: bool
    pinned: list[SessionRow]
    recent: list[str]
    waiting: int  # questions


class Folder(Struct):
    path: str


class Opening(Folder):
    create: bool = False


class Grant(Folder):
    asks: list[str]  # as they were shown


class Listing(Folder):
    parent: str | None
    folders: list[str]
    more: bool
    has_dialog: bool


async def overview(request: Request[None]) -> Overview:
    """The `limit` (12) folders last used, each with its latest sessions, or with its `archived` ones."""
    limit, archived = _limit(request.query, 12), request.query.get("archived") == "true"
    return await in_thread(request.host, lambda store: _overview(request.host, store, limit, archived))


def _overview(host: Host, store: Store, limit: int, archived: bool) -> Overview:
    folders, recent = _listed(host, store)
    if archived:
        holding = {row[0] for row in store.database.query("SELECT DISTINCT cwd FROM sessions WHERE archived")}
        folders = [folder for folder in folders if folder in holding]
    shown = []
    for folder in folders[:limit]:
        first = _sessions(store, folder, _FIRST_SESSIONS, archived)
        shown.append(Workspace(first.sessions, first.more, folder, *_needs(host, folder)))
    pinned = [] if archived else _marked(store, store.sessions.list(None, pinned=True))
    return Overview(shown, len(folders) > limit, pinned, recent, len(inbox.waiting(store)))


def _listed(host: Host, store: Store) -> tuple[list[str], list[str]]:
    return workspaces.listed(store, None if host.name == DAEMON else host.config.cwd)


async def folder_sessions(request: Request[None]) -> Sessions:
    """A folder's latest `limit` (50) sessions that are not pinned, or its `archived` ones."""
    folder, archived = request.query.get("path", ""), request.query.get("archived") == "true"
    limit = _limit(request.query, 50)
    return await in_thread(request.host, lambda store: _sessions(store, folder, limit, archived))


def _sessions(store: Store, folder: str, limit: int, archived: bool) -> Sessions:
    rows = store.sessions.list(Path(folder), limit + 1, pinned=None if archived else False, archived=archived)
    return Sessions(_marked(store, rows[:limit]), len(rows) > limit)


def _marked(store: Store, rows: Sequence[SessionRow]) -> list[SessionRow]:
    asking = {question.session_id for question in inbox.waiting(store)}
    return [replace(row, status="waiting" if row.id in asking else store.status_of(row)) for row in rows]


def _needs(host: Host, folder: str) -> tuple[list[str], str | None]:
    try:
        config = load_beside(host.config, _folder(folder))
    except (RoostError, OSError) as error:
        return [], describe(error)
    return [] if config.trusted else trust.describe(config.asks), None


async def open_workspace(request: Request[Opening]) -> Folder:
    """List a folder. With `create`, make it first, inside one that exists."""
    given = request.body.path
    if request.body.create:
        new = Path(given)
        try:
            (_folder(str(new.parent)) / new.name).mkdir()
        except OSError as error:
            raise UsageError(f"Cannot create {given}: {error.strerror}.") from None
    folder = storable(_folder(given))
    workspaces.add(request.host.store.home, folder)
    return Folder(folder)


async def remove_workspace(request: Request[None]) -> dict[str, str]:
    """Take a folder off the list. Its files and sessions stay."""
    host, folder = request.host, request.query.get("path", "")
    if folder not in _listed(host, host.store)[0]:
        raise NotFound(f"{folder!r} is not a workspace.")
    workspaces.remove(host.store.home, folder)
    return {"status": "removed"}


async def trust_workspace(request: Request[Grant]) -> dict[str, str]:
    """Trust a folder with the `asks` that `GET /workspaces` gave. 409 if it now asks for something else."""
    config = load_beside(request.host.config, _folder(request.body.path))
    if trust.describe(config.asks) != request.body.asks:
        raise Changed("The folder's settings have changed since they were shown. Review them again.")
    trust.grant(config.home, config.cwd, config.asks)
    return {"status": "trusted"}


async def browse(request: Request[None]) -> Listing:
    """The first 500 folders in `path` (your home by default) that are not hidden."""
    folder = _folder(request.query.get("path") or "~")
    names = await asyncio.to_thread(_folders_in, folder)
    parent = None if folder == folder.parent else storable(folder.parent)
    has_dialog = shutil.which("osascript") is not None
    return Listing(storable(folder), parent, names[:_MAX_FOLDERS], len(names) > _MAX_FOLDERS, has_dialog)


def _folders_in(folder: Path) -> list[str]:
    try:
        names = [name for name in os.listdir(folder) if name[0] != "." and os.path.isdir(folder / name)]
    except OSError as error:
        raise UsageError(f"Cannot read {folder}: {error.strerror}.") from None
    return sorted(map(storable, names), key=str.casefold)


async def choose(request: Request[Folder]) -> dict[str, str | None]:
    """Show macOS's folder dialog, starting in `path`. The answer's `path` is null if it was cancelled."""
    start = _folder(request.body.path)
    if (program := shutil.which("osascript")) is None:
        raise UsageError("Only macOS has a folder dialog.")
    script = [word for line in _CHOOSE_FOLDER for word in ("-e", line)]
    pipe = asyncio.subprocess.PIPE
    dialog = await asyncio.create_subprocess_exec(program, *script, start, stdout=pipe, stderr=pipe)
    try:
        chosen, complaint = await dialog.communicate()
    finally:
        if dialog.returncode is None:
            dialog.kill()
    if dialog.returncode and _CANCELLED not in complaint:
        raise RoostError(f"The folder dialog failed: {complaint.decode(errors='replace').strip()}")
    return {"path": chosen.decode(errors="replace").removesuffix("\n") or None}


def _folder(given: str) -> Path:
    folder = os.path.expanduser(given)
    if not os.path.isabs(folder):
        raise UsageError("Give the folder's whole path, starting with / or ~.")
    if not os.path.isdir(folder):
        raise NotFound(f"There is no folder {given}.")
    return Path(folder).resolve()


def _limit(query: Mapping[str, str], default: int) -> int:
    given = query.get("limit", str(default))
    if not (given.isdecimal() and len(given) < 6):
        raise UsageError("`limit` is a whole number below 100,000.")
    return int(given)


ROUTES = (
    Route("GET", "/workspaces", overview, returns=Overview, query=("limit", "archived")),
    Route("POST", "/workspaces", open_workspace, Opening, returns=Folder),
    Route("DELETE", "/workspaces", remove_workspace, query=("path",)),
    Route(
        "GET", "/workspaces/sessions", folder_sessions, returns=Sessions, query=("path", "limit", "archived")
    ),
    Route("POST", "/workspaces/trust", trust_workspace, Grant),
    Route("GET", "/folders", browse, returns=Listing, query=("path",)),
    Route("POST", "/folders/choose", choose, Folder),
)
