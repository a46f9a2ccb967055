"""The wildcard of rules: `*` is any run of characters, and `\\*` a star."""

import posixpath

from msgspec import Struct

from roost.system import MACOS, WINDOWS
from roost.system.filenames import resolved, rooted, rooted_pattern, unrooted


def ignores_case(*, tightens: bool) -> bool:
    """A Mac's file system usually does, so there only a guard may count on it."""
    return WINDOWS or (tightens and MACOS)


class Wildcard(Struct, frozen=True):
    pieces: tuple[str, ...]  # the text between the stars

    @classmethod
    def of(cls, pattern: str) -> "Wildcard":
        return cls(tuple(piece.replace("\0", "*") for piece in pattern.replace("\\*", "\0").split("*")))

    def matches(self, text: str) -> bool:
        if len(self.pieces) == 1:
            return text == self.pieces[0]
        first, *middle, last = self.pieces
        position, end = len(first), len(text) - len(last)
        if position > end or not text.startswith(first) or not text.endswith(last):
            return False
        for piece in middle:
            position = text.find(piece, position, end)
            if position < 0:
                return False
            position += len(piece)
        return True

    def lowered(self) -> "Wildcard":
        return Wildcard(tuple(piece.lower() for piece in self.pieces))

    def may_match_after(self, start: str) -> bool:
        """Whether some text that begins with `start` matches."""
        return self.pieces[0].startswith(start) or (len(self.pieces) > 1 and start.startswith(self.pieces[0]))


def literal(text: str) -> str:
    return text.replace("*", "\\*")


def command_wildcards(pattern: str) -> tuple[Wildcard, ...]:
    """`git log *` covers a bare `git log` too, and `npm test:*` is another spelling of `npm test *`."""
    pattern = pattern.removesuffix(":*") + " *" * pattern.endswith(":*")
    return tuple(map(Wildcard.of, {pattern, pattern.removesuffix(" *")}))


class PathPattern(Struct, frozen=True):
    """Covers what it matches and everything below that."""

    wildcards: tuple[Wildcard, ...]
    place: str  # the folder or file before its first star, with links resolved
    folds_case: bool

    @classmethod
    def of(cls, pattern: str, root: str, user_home: str, *, tightens: bool) -> "PathPattern":
        """A bare name counts at any depth: anywhere if the rule tightens, else inside the workspace."""
        pattern = rooted_pattern(pattern, root).rstrip("/") or "/"
        root, user_home = rooted(root), rooted(user_home)
        if pattern == "~" or pattern.startswith("~/"):
            pattern = literal(user_home) + pattern[1:]
        bare = "/" not in pattern and pattern not in (".", "..")
        whole = "/" + posixpath.normpath(posixpath.join(literal(root), pattern)).lstrip("/")
        head = Wildcard.of(whole).pieces[0]
        start = head if whole == literal(head) else posixpath.dirname(head)
        place = resolved(unrooted(start))
        forms = {whole, posixpath.normpath(literal(rooted(place)) + "/" + whole[len(literal(start)) :])}
        if bare:
            forms.add(f"{'' if tightens else literal(root)}/**/{pattern}")
        forms |= {form.replace("/**/", "/") for form in forms}
        if tightens:  # or the folder itself could be renamed
            forms |= {form.removesuffix("/**").removesuffix("/*") for form in forms} - {literal(root)}
        forms |= {form.rstrip("/") + "/*" for form in forms if form}
        folds_case = ignores_case(tightens=tightens)
        return cls(
            tuple(Wildcard.of(form.lower() if folds_case else form) for form in forms), place, folds_case
        )

    @property
    def pieces(self) -> list[tuple[str, ...]]:
        """A path that matches starts with the first text of one of these, and holds its others."""
        return [wildcard.pieces for wildcard in self.wildcards]

    def matches(self, path: str) -> bool:
        path = path.lower() if self.folds_case else path
        return any(wildcard.matches(path) for wildcard in self.wildcards)


def host_matches(pattern: str, host: str, port: int | None = None) -> bool:
    """`*.example.com` covers that domain's subdomains. `host:port` covers that port alone."""
    wildcard = Wildcard.of(pattern.lower().rstrip("."))
    return wildcard.matches(host) or (port is not None and wildcard.matches(f"{host}:{port}"))
