"""The path of a rule with `glob`, matched as .gitignore does: only `**` crosses folders."""

import posixpath
import re
from collections.abc import Sequence

from msgspec import Struct

from roost.policy.patterns import ignores_case
from roost.protocol.segments import fits
from roost.system.filenames import resolved, rooted, rooted_pattern, unrooted


class _Glob(Struct, frozen=True):
    bases: frozenset[str]  # the folder before the first wildcard, as written and with links resolved
    segments: tuple[str, ...]
    needle: str  # text that every match holds

    def matches(self, path: str, *, or_below: bool) -> bool:
        segments = (*self.segments, "**") if or_below else self.segments
        return self.needle in path and any(
            fits(("", *segments), path[len(base) :].split("/"))
            for base in self.bases
            if f"{path}/".startswith(f"{base}/")
        )


class GlobPattern(Struct, frozen=True):
    """Covers what it matches and everything below that."""

    glob: _Glob
    unless: tuple[_Glob, ...]
    place: str
    folds_case: bool

    @classmethod
    def of(
        cls, pattern: str, unless: Sequence[str], root: str, user_home: str, *, tightens: bool
    ) -> "GlobPattern":
        """A bare name counts at any depth: anywhere if the rule tightens, else inside the workspace."""
        folds_case = ignores_case(tightens=tightens)

        def compiled(text: str, *, anywhere: bool) -> tuple[_Glob, str]:
            text = rooted_pattern(text, root).rstrip("/")
            bare = "/" not in text
            start = rooted(user_home if text.startswith("~/") else "/" if text.startswith("/") else root)
            names = [name for name in text.removeprefix("~/").removesuffix("/**").split("/") if name]
            while names and not bare and not re.search(r"[*?[\\]", names[0]):
                start = posixpath.normpath(posixpath.join(start, names.pop(0)))
            place = resolved(unrooted(start))
            bases = {""} if bare and anywhere else {start.rstrip("/"), rooted(place).rstrip("/")}
            if folds_case:
                bases, names = set(map(str.lower, bases)), [name.lower() for name in names]
            plain = (piece for name in names for piece in re.split(r"[*?]|[\[\\].*", name))
            segments = ("**",) * bare + tuple(map(_for_fnmatch, names))
            return _Glob(frozenset(bases), segments, max(plain, key=len, default="")), place

        glob, place = compiled(pattern, anywhere=tightens)
        return cls(glob, tuple(compiled(text, anywhere=False)[0] for text in unless), place, folds_case)

    @property
    def pieces(self) -> list[tuple[str, ...]]:
        """As those of a `PathPattern`."""
        return [(base, self.glob.needle) for base in self.glob.bases]

    def matches(self, path: str) -> bool:
        path = path.lower() if self.folds_case else path
        if not self.glob.matches(path, or_below=True):
            return False
        # An exception cannot reopen a file in a folder that is covered as a whole.
        while not self.glob.matches(path, or_below=False) or any(
            glob.matches(path, or_below=False) for glob in self.unless
        ):
            if not (path := path.rpartition("/")[0]):
                return False
        return True


def _for_fnmatch(name: str) -> str:
    """fnmatch has no backslash, and negates a set only with `!`."""
    return re.sub(r"\\(.)|\[\^", lambda m: "[!" if not m[1] else f"[{m[1]}]" if m[1] in "*?[" else m[1], name)
