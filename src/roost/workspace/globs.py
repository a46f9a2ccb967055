"""Path patterns, for the file tools, watchers and scoped instructions.

Permission rules have a simpler wildcard, whose star crosses folders (`policy/patterns.py`).
"""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from roost.protocol.errors import ToolError
from roost.protocol.segments import fits

MAX_LENGTH = 1000
_MAX_ALTERNATIVES = 100
_CHOICE = re.compile(r"\{([^{}]*,[^{}]*)\}")  # a folder may really be called {{name}}


class Pattern:
    """`*`, `?`, `[a-z]`, `{a,b}`, `**` and a leading `!`. Without a slash it matches a name at any depth."""

    def __init__(self, pattern: str) -> None:
        if len(pattern) > MAX_LENGTH:
            raise ToolError("validation", f"A glob can have at most {MAX_LENGTH:,} characters.")
        texts = list(islice(alternatives(pattern.removeprefix("!") or "*"), _MAX_ALTERNATIVES + 1))
        if len(texts) > _MAX_ALTERNATIVES:
            raise ToolError("validation", f"A glob can have at most {_MAX_ALTERNATIVES} alternatives.")
        self._negated = pattern.startswith("!")
        self._alternatives = [_segments(text) for text in texts]

    def matches(self, path: str) -> bool:
        names = path.split("/")
        return any(fits(segments, names) for segments in self._alternatives) != self._negated

    def select(self, paths: Sequence[str]) -> Sequence[str]:
        """Those that match, far sooner than by asking about each."""
        found = [_select(segments, paths) for segments in self._alternatives]
        if len(found) == 1 and not self._negated:
            return found[0]
        matched = set[str]().union(*found)
        return [path for path in paths if (path in matched) != self._negated]

    @property
    def loose_names(self) -> list[str]:
        """Globs of plain ASCII and `*`, one of which fits the name of each match. Empty if any name may."""
        names = {_loosened(segments[-1]) for segments in self._alternatives}
        return [] if self._negated or "*" in names else sorted(names)


def _select(segments: Sequence[str], paths: Sequence[str]) -> Sequence[str]:
    *above, last = segments
    if last == "**":  # it may stand for no name at all
        inside, named = _in_folders(segments, paths), _select(above, paths) if above else ()
        return list({*inside, *named})
    if last.startswith("*") and not re.search(r"[*?[]", ending := last[1:]):
        paths = [path for path in paths if path.endswith(ending)]
    else:
        part = max(_loosened(last).split("*"), key=len)
        paths = [path for path in paths if part in path and fits([last], [path.rpartition("/")[2]])]
    return _in_folders(above, paths)


def _in_folders(segments: Sequence[str], paths: Sequence[str]) -> Sequence[str]:
    if set(segments) == {"**"}:
        return paths
    folders = [path.rpartition("/")[0] for path in paths]
    fitting = {it for it in set(folders) if fits(["", *segments], ["", *it.split("/")] if it else [""])}
    return [path for path, folder in zip(paths, folders, strict=True) if folder in fitting]


def _loosened(segment: str) -> str:
    return re.sub(r"(?s)(?:\[.*|[^A-Za-z0-9_.-])+", "*", segment)


def alternatives(pattern: str, braces: re.Pattern[str] = _CHOICE) -> Iterator[str]:
    """Spells out `{a,b}`. Their number can be exponential, so take only so many."""
    pending = [pattern]
    while pending:
        text = pending.pop()
        if group := braces.search(text):
            pending += (text[: group.start()] + one + text[group.end() :] for one in group[1].split(","))
        else:
            yield text


def _segments(pattern: str) -> list[str]:
    if pattern.startswith(("/", "~/")) or ".." in pattern.split("/"):
        raise ToolError("validation", "A glob is relative to path. Put the folder in path instead.")
    if "/" not in pattern:
        return ["**", pattern]
    if pattern.endswith("/"):
        pattern += "**"
    return [segment for segment in pattern.split("/") if segment not in ("", ".")] or ["**"]
