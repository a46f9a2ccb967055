"""What a server offers. It is kept on disk, so that a prompt can name the tools before the server is up."""

import re
import time
from collections import Counter
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path

import msgspec
from msgspec import Struct, field

from roost.features.extending.mcp.settings import McpServer
from roost.protocol.messages import Json

_MAX_NAME = 64  # the lowest limit among the vendors
_MAX_SERVER_NAME = 32
_RECENT_SECONDS = 24 * 3600


class RemoteTool(Struct, frozen=True, rename="camel"):
    name: str
    description: str = ""
    input_schema: Json = field(default_factory=dict)


class Argument(Struct, frozen=True):
    name: str
    required: bool = False


class RemotePrompt(Struct, frozen=True):
    name: str
    description: str = ""
    arguments: tuple[Argument, ...] = ()


class Catalog(Struct, frozen=True):
    tools: tuple[RemoteTool, ...] = ()
    prompts: tuple[RemotePrompt, ...] = ()
    has_resources: bool = False
    malformed: tuple[str, ...] = ()  # the names of tools that are left out


def cache_file(home: Path, spec: McpServer) -> Path:
    definition = msgspec.json.encode((spec.command, spec.args, spec.env, spec.cwd, spec.url, spec.headers))
    return home / "cache" / "mcp" / f"{sha256(definition).hexdigest()[:32]}.json"


def read_cache(file: Path) -> Catalog | None:
    try:
        return msgspec.json.decode(file.read_bytes(), type=Catalog)
    except (OSError, ValueError, msgspec.DecodeError):
        return None


def is_recent(file: Path) -> bool:
    """Each connection renews the file's date."""
    try:
        return 0 <= time.time() - file.stat().st_mtime < _RECENT_SECONDS
    except OSError:
        return False


def prefix(server: str) -> str:
    """How its tools' names begin. No server's prefix is the start of another's."""
    plain = _plain(server)
    if plain != server or len(plain) > _MAX_SERVER_NAME or "__" in plain + "_":
        plain = _marked(re.sub("_+", "_", plain), server, _MAX_SERVER_NAME)
    return f"mcp__{plain}__"


def aliases(server: str, names: Sequence[str]) -> list[str]:
    """Names that every vendor takes. One that has to be changed ends in a digest of the original."""
    start, seen, found = prefix(server), Counter[str](), []
    for name in names:
        alias = start + _plain(name)
        if alias != start + name or len(alias) > _MAX_NAME or seen[name]:
            alias = _marked(alias, name + "\0" * seen[name], _MAX_NAME)
        seen[name] += 1
        found.append(alias)
    return found


def mended(tool: Json) -> Json:
    """The parts of a listed tool that Roost uses, in a form that the SDK takes. Raises if there is none.

    Without `outputSchema`: a result that misses it still tells the model what its call did.
    """
    # PHP writes an empty object as `[]`, and Go an empty list as `null`.
    schema = {key: value for key, value in (tool.get("inputSchema") or {}).items() if value is not None}
    properties = (schema.get("properties") or {}).items()
    shapes: Json = {
        name: {} if shape in (True, []) else shape for name, shape in properties if shape is not False
    }
    schema |= {"type": "object", "properties": msgspec.convert(shapes, dict[str, Json])}
    if required := schema.pop("required", None):
        schema["required"] = msgspec.convert(required, list[str])
    schema.pop("$schema", None)
    object_schema(schema)
    kept = {"name": tool["name"], "description": tool.get("description") or "", "inputSchema": schema}
    msgspec.convert(kept, RemoteTool)
    return kept


def object_schema(schema: Json) -> Json:
    """Vendors want a plain object at the root. A union there is widened; the server still checks the call."""
    root = dict(schema)
    properties = dict(root.get("properties") or {})
    for keyword in ("allOf", "anyOf", "oneOf"):
        for written in root.pop(keyword, None) or ():
            branch = _resolved(written, schema)
            for name, shape in (branch.get("properties") or {}).items():
                known = properties.setdefault(name, shape)
                if known != shape:
                    properties[name] = {"allOf" if keyword == "allOf" else "anyOf": [known, shape]}
            if keyword == "allOf" and branch.get("required"):
                root["required"] = list(dict.fromkeys([*root.get("required", ()), *branch["required"]]))
    for keyword in ("not", "enum", "$schema"):
        root.pop(keyword, None)
    return root | {"type": "object", "properties": properties}


def _resolved(branch: Json, root: Json) -> Json:
    if "$ref" not in branch:
        return branch
    for step in branch["$ref"].split("/")[1:]:
        root = root[step]
    return root


def _plain(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)


def _marked(name: str, original: str, limit: int) -> str:
    return f"{name[: limit - 9].rstrip('_')}_{sha256(original.encode()).hexdigest()[:8]}"
