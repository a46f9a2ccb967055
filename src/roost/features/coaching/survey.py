"""Finds the few small files that a request is about. The model sees them only through read_file."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path, PurePath

from roost.core.context import Context
from roost.features.coaching.intent import words

MAX_FILE = 4000  # bytes
MAX_TOTAL = 6000
MAX_FILES = 5
_ENTRIES_SCANNED = 300
_NAMES_LISTED = 25
_SKIPPED = ("node_modules", "__pycache__", "venv")
_NAME = re.compile(r"[\w.~/-]*[\w/]")
_MAKING = re.compile(
    r"(?i)\b(?:creat|sav|writ|put|combin|merg|join|generat|convert|make an?|new file|called)"
)


class Survey:
    def __init__(self, ctx: Context, request: str) -> None:
        self._request, self._root, self._gate = request, ctx.workspace.root, ctx.session.gate
        self._mentions = [os.path.normpath(name) for name in _NAME.findall(request)]
        self.files = list(islice(self._walk(), _ENTRIES_SCANNED))
        self.named = list(dict.fromkeys(path for name in self._mentions for path in self._meant_by(name)))
        self._in_folders = self._in_named_folders()
        self._texts = {path: text for path in {*self.files, *self.named} if (text := self._peek(path))}

    @property
    def listing(self) -> str:
        return f"The current folder holds: {', '.join(self.files[:_NAMES_LISTED]) or 'nothing'}\n\n"

    @property
    def new_names(self) -> list[str]:
        """The files that the request wants made."""
        if self.named and not _MAKING.search(self._request):
            return []  # then a name that is no file is text to put in one
        lead = r"(?i)\b(?:create|make|write|add|generate|to|into|in|as|called|named|file|an?|new)\s+[`'\"]?"
        names = re.findall(lead + r"([\w./-]*\w\.[a-z]{1,5}|\.[a-z]{3,})(?![\w@(])", self._request)
        absent = [name for name in names if not self._meant_by(os.path.normpath(name))]
        return [name for name in absent if not name.endswith((".com", ".org", ".net"))]

    def fits(self, path: str) -> bool:
        return path in self._texts or (self._root / path).stat().st_size == 0

    def relevant(self, *, guess: bool) -> list[str]:
        """The named files and those that they lead to. With `guess`, the likeliest if none is named."""
        folders, linked = self._in_folders, self.linked(self.named)
        chosen = [*self.named, *linked, *(() if set(linked) & set(folders) else self._ranked(folders, True))]
        return self.within_budget(chosen or (self._ranked(self.files, False) if guess else []))

    def linked(self, paths: Iterable[str]) -> list[str]:
        """The files that these import or mention, and so on."""
        found = list(paths)
        start = len(found)
        for path in found:
            said = set(re.findall(r"[\w-]+", self._texts.get(path, "")))
            readable = (p for p in self.files if p not in found and p in self._texts)
            found += [p for p in readable if _points_to(PurePath(path), said, PurePath(p))]
        return found[start:]

    @property
    def is_complete(self) -> bool:
        """Whether every file in question was looked into."""
        return len(self.files) < _ENTRIES_SCANNED and all(map(self.fits, self._in_question()))

    def holding(self, text: re.Pattern[str]) -> list[str]:
        return [path for path in self._in_question() if text.search(self._texts.get(path, ""))]

    def within_budget(self, paths: Iterable[str]) -> list[str]:
        kept, room = [], MAX_TOTAL
        for path in dict.fromkeys(paths):
            if self.fits(path) and len(self._texts.get(path, "")) <= room:
                kept.append(path)
                room -= len(self._texts.get(path, ""))
        return kept[:MAX_FILES]

    def _in_question(self) -> list[str]:
        if self._in_folders:
            return self._in_folders
        beyond = re.search(r"(?i)\b(?:renam|everywhere|wherever|across|throughout|call|every)", self._request)
        return self.named if self.named and not beyond else self.files

    def _in_named_folders(self) -> list[str]:
        parents = {str(parent) for path in self.files for parent in PurePath(path).parents}
        folders = [name for name in self._mentions if name in parents and name != "."]
        return [path for path in self.files if any(map(PurePath(path).is_relative_to, folders))]

    def _ranked(self, paths: Iterable[str], keep_all: bool) -> list[str]:
        """By the request's words that each holds. A rare word counts for more."""
        wanted = words(self._request)
        shared = {p: words(f"{p} {self._texts[p]}") & wanted for p in paths if p in self._texts}
        spread = Counter(word for found in shared.values() for word in found)
        scores = {path: sum(1 / spread[word] for word in found) for path, found in shared.items()}
        least = 0 if keep_all else max(scores.values(), default=0) / 2
        ranked = sorted(scores, key=scores.__getitem__, reverse=True)
        return [path for path in ranked if keep_all or scores[path] > least]

    def _meant_by(self, name: str) -> list[str]:
        if os.path.isfile(self._root / name):
            return [name]
        same = [
            p for p in self.files if p.endswith(f"/{name}") or (name.isupper() and PurePath(p).stem == name)
        ]
        return same[:MAX_FILES]

    def _walk(self) -> Iterator[str]:
        """Shallow files first."""
        folders = [self._root]
        for folder in islice(folders, _ENTRIES_SCANNED):
            try:
                names = sorted(os.listdir(folder))[:_ENTRIES_SCANNED]
            except OSError:
                continue
            for path in (folder / name for name in names if name[0] != "." and name not in _SKIPPED):
                if os.path.isdir(path) and not path.is_symlink():
                    folders.append(path)
                elif path.name.isprintable() and self._visible(path):
                    yield str(path.relative_to(self._root))

    def _visible(self, path: Path) -> bool:
        return os.path.isfile(path) and self._gate.may_read(path, self._root)

    def _peek(self, name: str) -> str:
        """The text of a small file that a search might show."""
        path = self._root / name
        try:
            if self._visible(path) and path.stat().st_size <= MAX_FILE:
                return path.read_text("utf-8-sig")
        except (OSError, UnicodeDecodeError):
            pass
        return ""


def _points_to(source: PurePath, said: set[str], target: PurePath) -> bool:
    """In a large tree most words are some file's name, so a distant file needs its folder said too."""
    near = target.parent in source.parents or target.parent.parent == source.parent
    return target.stem in said and (near or target.parent.name in said)
