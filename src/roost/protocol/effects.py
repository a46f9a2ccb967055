"""What a call would do, declared before it runs so that the gate can judge it."""

from pathlib import Path
from typing import Literal

from msgspec import Struct

Confinement = Literal["none", "secrets", "full"]  # how much of the sandbox a command gets


class Read(Struct, frozen=True, tag="read"):
    path: Path  # absolute, links not yet resolved


class Write(Struct, frozen=True, tag="write"):
    path: Path


class Run(Struct, frozen=True, tag="run"):
    command: str  # a bash line, started in the workspace
    unsandboxed: bool = False  # the model asks to run it outside the sandbox


class Reach(Struct, frozen=True, tag="reach"):
    """A network request."""

    url: str
    method: str = "GET"
    # `page`: a GET whose tool refuses private addresses. `search`: a query to the owner's search engine.
    purpose: Literal["page", "search", "request"] = "request"
    composed: bool = True  # False if the URL stands, whole, in a prompt or an earlier result


class UseServer(Struct, frozen=True, tag="server"):
    """A call to an MCP server, which may do anything."""

    server: str


class Persist(Struct, frozen=True, tag="persist"):
    """A change to something of Roost's own that later sessions act on."""

    what: Literal["memory", "skills", "agents", "schedules"]


class Act(Struct, frozen=True, tag="act"):
    """Any other effect. Rules name it as `tool(scope)`."""

    description: str  # finishes "It would ..."
    scope: str = ""
    always_ask: bool = False  # no allow rule covers it


Effect = Read | Write | Run | Reach | UseServer | Persist | Act
