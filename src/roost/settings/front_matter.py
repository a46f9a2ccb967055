"""Prompt files: front matter as people write it, which is often not YAML, and a body."""

import re
from functools import lru_cache
from typing import Any

from roost.protocol.errors import ConfigError

# A licence or a linter's note may stand above it.
_FENCED = re.compile(
    r"\A(?:\s|<!--.*?-->)*+---+[^\S\n]*\n(.*?)^(?:---+|\.\.\.)[^\S\n]*$\n?", re.DOTALL | re.MULTILINE
)
_KEY = re.compile(r"[\"']?([A-Za-z_][\w-]*)[\"']?[ \t]*:(?:[ \t]*)(.*)")
_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u2060\ufeff]")
_ODD_SPACE = re.compile(r"[^\S\n\t ]")
_LIMITS = ("allowed-tools", "disallowed-tools", "disable-model-invocation", "user-invocable")
_MENTION = re.compile(r"^[^\w\n]*(\w[\w \u2010-\u2015-]{11,30}?)[^\w\n]*?[:=\uff1a]", re.MULTILINE)
_SEARCHED_LINES = 30
_PLAIN = re.compile(r"[^\W\d_][^#]*")  # text that YAML would read as itself, or not at all
_YAML_WORDS = frozenset({"true", "false", "yes", "no", "on", "off", "null"})
_MAX_YAML = 16 * 1024


def unfenced(text: str) -> tuple[str, str]:
    """The front matter as it is written, if there is any, and the body."""
    text = text.lstrip("\ufeff\u200b").replace("\r\n", "\n").replace("\r", "\n")
    if "\x1b" in text:  # copied from a terminal: a colour code would hide the key or fence beside it
        text = re.sub(r"\x1b\[[0-9;:]*[mK]", "", text)
    fenced = _FENCED.match(text)
    head = _ODD_SPACE.sub(" ", _INVISIBLE.sub("", fenced[1])) if fenced else ""
    if not fenced or (head.strip() and ":" not in head):  # prose between two horizontal rules
        return "", text
    return head, text[fenced.end() :]


def split(text: str) -> tuple[dict[str, Any], str]:
    """The fields and the body. Each key is read alone, so one that is not YAML loses no other."""
    head, body = unfenced(text)
    lines = head.split("\n")
    indent = min((len(line) - len(line.lstrip()) for line in lines if line.strip()), default=0)
    fields: dict[str, list[str]] = {}
    current: list[str] = []
    for line in lines:
        if key := _KEY.fullmatch(line[indent:]):
            current = fields[key[1]] = [key[2].rstrip()]
        elif line.strip() and not line[indent:].startswith("#"):
            current.append(line[indent:])
    return {name: _value(written) for name, written in fields.items()}, body


def split_whole(text: str) -> tuple[dict[str, Any], str]:
    """As `split`, but refuses a file that is empty, or whose fields would be taken for its body."""
    fields, body = split(text)
    if "\0" in text:
        raise ConfigError("it is not UTF-8 text; save it as UTF-8")
    if not fields and re.match(r"\s*---\s+[\w-]+[ \t]*:", body):
        raise ConfigError("its front matter has no closing `---` line")
    if not fields and not body.strip():
        raise ConfigError("it is empty")
    _check_limits(fields, unfenced(text)[0], body)
    return fields, body.strip()


def _check_limits(fields: dict[str, Any], head: str, body: str) -> None:
    """A limit that is written down but was not read must not pass for no limit."""
    if not fields or re.match(r"\s*---\s*\n[\w-]+:", body):
        start = "\n".join(body.split("\n", _SEARCHED_LINES)[:_SEARCHED_LINES])
        fenced_tools = re.search(r"(?ms)^\s*---\s*$.*^(tools):", start)
        if stray := next(filter(_limit_like, _MENTION.findall(start)), fenced_tools and "tools"):
            raise ConfigError(
                f"`{stray}` is outside its front matter, which must open the file, between `---` lines"
            )
    seen = set()
    for written in _MENTION.findall(head):
        if limit := _limit_like(written):
            if limit in seen:
                raise ConfigError(f"it has `{limit}` twice")
            if not any(_bare(key) == _bare(limit) for key in fields):
                raise ConfigError(f"`{written}` is not read; write `{limit}:` at the start of a line")
            seen.add(limit)


@lru_cache(maxsize=256)
def _limit_like(key: str) -> str | None:
    """The limit that `key` is, give or take a typing error."""
    if " " in key.strip() and "model" not in key.lower():  # "Allowed tools:" is prose
        return None
    limits = {_bare(limit): limit for limit in _LIMITS}
    if _bare(key) in limits or not key.lower().startswith(("al", "dis", "us")):
        return limits.get(_bare(key))
    from difflib import get_close_matches

    return next((limits[near] for near in get_close_matches(_bare(key), limits, n=1, cutoff=0.88)), None)


@lru_cache(maxsize=256)
def _bare(key: str) -> str:
    return "".join(filter(str.isalnum, key.lower()))


def field_of(fields: dict[str, Any], name: str) -> Any:
    """A restriction must hold however its key is spelt: `allowed_tools`, `allowedTools`."""
    if name in fields:
        return fields[name]
    return next((value for key, value in fields.items() if _bare(key) == _bare(name)), None)


def tool_list(fields: dict[str, Any], name: str) -> tuple[str, ...] | None:
    """The entries of the field `name`, whether they are a list or are parted by spaces or commas."""
    written = field_of(fields, name)
    if written is None:
        return None
    text = ",".join(map(str, written)) if isinstance(written, list) else str(written)
    return tuple(re.findall(r"[\w*.-]+(?: ?\((?:[^()]|\([^()]*\))*\)?)?", text))


def _without_yaml(lines: list[str], as_text: str) -> str | bool | None:
    """The commonest forms. A parser for each would make hundreds of skills slow to list."""
    quote, inner = as_text[0], as_text[1:-1]
    if quote in "\"'" and as_text[1:].endswith(quote) and quote not in inner and "\\" not in inner:
        return inner
    if lines[0] in (">", ">-"):
        return as_text.removeprefix(lines[0]).strip()
    return {"true": True, "false": False}.get(as_text)


def _value(lines: list[str]) -> Any:
    as_text = " ".join(line.strip() for line in lines).strip()
    if not as_text:
        return None
    if lines[0] and _PLAIN.fullmatch(as_text) and as_text.lower() not in _YAML_WORDS:
        return as_text
    if (simple := _without_yaml(lines, as_text)) is not None:
        return simple
    from roost.settings.yaml_text import parse_mapping

    if len(as_text) > _MAX_YAML:
        return as_text
    try:
        return parse_mapping("value: " + "\n".join(line.expandtabs(2) for line in lines), "")["value"]
    except ConfigError:
        return as_text
