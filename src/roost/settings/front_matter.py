"""Markdown front matter as people write it, which is often not YAML."""

import re
from typing import Any

_FENCED = re.compile(r"\A\s*---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*$\n?", re.DOTALL | re.MULTILINE)
_KEY = re.compile(r"([A-Za-z_][\w-]*)[ \t]*:(?:[ \t]*)(.*)")
_PLAIN = re.compile(r"[^\W\d_][^#]*")  # text that YAML would read as itself, or not at all
_YAML_WORDS = frozenset({"true", "false", "yes", "no", "on", "off", "null"})
_MAX_YAML = 16 * 1024


def split(text: str) -> tuple[dict[str, Any], str]:
    """The fields and the body. Each key is read alone, so one that is not YAML loses no other."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    fenced = _FENCED.match(text)
    if fenced is None:
        return {}, text
    lines = fenced[1].split("\n")
    indent = min((len(line) - len(line.lstrip()) for line in lines if line.strip()), default=0)
    fields: dict[str, list[str]] = {}
    current: list[str] = []
    for line in lines:
        if key := _KEY.fullmatch(line[indent:]):
            current = fields[key[1]] = [key[2].rstrip()]
        elif line.strip() and not line[indent:].startswith("#"):
            current.append(line[indent:])
    return {name: _value(written) for name, written in fields.items()}, text[fenced.end() :]


def _value(lines: list[str]) -> Any:
    as_text = " ".join(line.strip() for line in lines).strip()
    if not as_text:
        return None
    if lines[0] and _PLAIN.fullmatch(as_text) and as_text.lower() not in _YAML_WORDS:
        return as_text
    from roost.protocol.errors import ConfigError
    from roost.settings.yaml_text import parse_mapping

    if len(as_text) > _MAX_YAML:
        return as_text
    try:
        return parse_mapping("value: " + "\n".join(line.expandtabs(2) for line in lines), "")["value"]
    except ConfigError:
        return as_text
