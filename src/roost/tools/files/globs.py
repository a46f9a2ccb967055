"""File name patterns. ripgrep's own would override .gitignore, so its output is filtered here instead."""

import re
from fnmatch import fnmatchcase

from roost.protocol.errors import ToolError

_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")
_MAX_ALTERNATIVES = 100
_MAX_LENGTH = 1000


class Pattern:
    """`*`, `?`, `[a-z]`, `{a,b}`, `**` and a leading `!`. Without a slash it matches a name at any depth."""

    def __init__(self, pattern: str) -> None:
        if len(pattern) > _MAX_LENGTH:
            raise ToolError("validation", f"A glob can have at most {_MAX_LENGTH:,} characters.")
        self._negated = pattern.startswith("!")
        self._alternatives = [_segments(text) for text in _expand(pattern.removeprefix("!") or "*")]

    def matches(self, path: str) -> bool:
        names = path.split("/")
        return any(_fits(segments, names) for segments in self._alternatives) != self._negated


def _expand(pattern: str) -> list[str]:
    pending, done = [pattern], []
    while pending:
        text = pending.pop()
        if group := _BRACES.search(text):
            pending += [
                text[: group.start()] + choice + text[group.end() :] for choice in group[1].split(",")
            ]
        else:
            done.append(text)
        if len(done) > _MAX_ALTERNATIVES:
            raise ToolError("validation", f"A glob can have at most {_MAX_ALTERNATIVES} alternatives.")
    return done


def _segments(pattern: str) -> list[str]:
    if pattern.startswith(("/", "~/")) or ".." in pattern.split("/"):
        raise ToolError("validation", "A glob is relative to path. Put the folder in path instead.")
    if "/" not in pattern:
        return ["**", pattern]
    if pattern.endswith("/"):
        pattern += "**"
    return [segment for segment in pattern.split("/") if segment not in ("", ".")] or ["**"]


def _fits(segments: list[str], names: list[str]) -> bool:
    if segments[-1] != "**" and not _same(segments[-1], names[-1]):
        return False
    reached = {0}  # how many names the segments so far can have used
    for segment in segments:
        if segment == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {used + 1 for used in reached if used < len(names) and _same(segment, names[used])}
        if not reached:
            return False
    return len(names) in reached


def _same(segment: str, name: str) -> bool:
    return name == segment or fnmatchcase(name, segment)  # a folder may really be called [id]
