"""Finds instruction files, and hands out each one once."""

import os
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

from msgspec import Struct

from roost.features.coding.instructions import markdown
from roost.protocol.errors import ConfigError
from roost.settings.files import check_link
from roost.settings.front_matter import unfenced
from roost.system.filenames import may_look

NAMES = (
    "AGENTS.md",
    "CLAUDE.md",
    ".claude/CLAUDE.md",
    "CLAUDE.local.md",
    ".roost/instructions.md",
    ".roost/instructions.local.md",
)
RULE_FOLDERS = (".roost/rules", ".claude/rules")
RULE_SUFFIXES = (".md", ".markdown")
MAX_CHARACTERS = 100_000
MAX_DEPTH = 5
MAX_FILES = 100  # rules in one folder, and includes in one file


class Document(Struct, frozen=True):
    path: Path
    text: str
    own: bool  # the user's, so it may include any file


class ScopedRule(Struct, frozen=True):
    document: Document
    base: Path
    patterns: list[str]

    def covers(self, path: Path) -> bool:
        return path.is_relative_to(self.base) and any(
            markdown.matches(pattern, path.relative_to(self.base).parts) for pattern in self.patterns
        )


class Finder:
    def __init__(self, root: Path, may_read: Callable[[Path], bool]) -> None:
        """A project's files must lie within `root` and pass `may_read`."""
        self.problems: list[str] = []
        self._root = _real(root)
        self._may_read = may_read
        self._folders: set[str] = set()
        self._files: set[Path] = set()
        self._texts: set[str] = set()
        self._waiting: list[ScopedRule] = []

    def in_home(self, home: Path, claude: Path) -> list[Document]:
        """Claude Code's come last, so that they win over an edited copy in Roost's home."""
        places = [(home / "instructions.md", home / "rules")]
        if os.path.isdir(claude):
            from roost.features.coding.instructions.copies import outdated_copies

            self._files.update(map(_real, outdated_copies(home, claude)))
            places.append((claude / "CLAUDE.md", claude / "rules"))
        found: list[Document] = []
        for file, rules in places:
            found += (*self._file(file, True), *self._rules(rules, self._root, True))
        return found

    def reaching(self, path: Path) -> list[Document]:
        """What applies to a file or folder and was not handed out before, from the root down."""
        real = os.path.realpath(path)
        found = self._down_to(real)
        for rule in [rule for rule in self._waiting if rule.covers(Path(real))]:
            self._waiting.remove(rule)
            found += self._with_includes(rule.document, 0)
        return found

    def _down_to(self, real: str) -> list[Document]:
        unvisited: list[str] = []
        while real not in self._folders and real not in unvisited[-1:]:  # the top is its own parent
            unvisited.append(real)
            real = os.path.dirname(real)
        found: list[Document] = []
        for place in filter(os.path.isdir, reversed(unvisited)):
            self._folders.add(place)
            if (folder := Path(place)).is_relative_to(self._root):
                for name in NAMES:
                    found += self._file(folder / name, False)
                for name in RULE_FOLDERS:
                    found += self._rules(folder / name, folder, False)
        return found

    def _file(self, path: Path, own: bool, depth: int = 0) -> Iterator[Document]:
        if self._dangles(path) or not os.path.isfile(path) or _real(path) in self._files:
            return
        if depth > MAX_DEPTH:
            self.problems.append(f"Skipped {path}: includes go at most {MAX_DEPTH} deep")
        elif text := self._read(path, own):
            yield from self._with_includes(Document(path, text, own), depth)

    def _with_includes(self, document: Document, depth: int) -> Iterator[Document]:
        real = _real(document.path)
        self._files.add(real)
        if document.text not in self._texts:
            self._texts.add(document.text)
            yield document
        # Equal texts in two folders still include different files.
        named = (real.parent / os.path.expanduser(name) for name in markdown.includes(document.text))
        for path in self._limited(filter(os.path.isfile, filter(may_look, named)), document.path):
            yield from self._file(Path(os.path.normpath(path)), document.own, depth + 1)

    def _rules(self, folder: Path, base: Path, own: bool) -> Iterator[Document]:
        for path in self._limited(self._rule_files(folder, own, set()), folder):
            if _real(path) in self._files:
                continue
            front_matter, body = unfenced(self._read(path, own))
            if not (text := body.strip()):
                continue
            try:
                patterns = markdown.scope(front_matter, str(path))
            except ConfigError as error:
                self.problems.append(f"{error}; the rule now applies to every file")
                patterns = []
            if patterns:
                self._waiting.append(ScopedRule(Document(path, text, own), base, patterns))
            else:
                yield from self._with_includes(Document(path, text, own), 0)

    def _rule_files(self, folder: Path, own: bool, seen: set[Path]) -> Iterator[Path]:
        """Through linked folders too, each once."""
        if self._dangles(folder) or not os.path.isdir(folder) or _real(folder) in seen:
            return
        if not (own or self._inside(folder)):
            return
        seen.add(_real(folder))
        try:
            paths = sorted(folder.iterdir())
        except OSError as error:
            self.problems.append(f"Skipped {folder}: {error.strerror}")
            return
        for path in paths:
            if not os.path.isfile(path):
                yield from self._rule_files(path, own, seen)
            elif path.suffix.lower() in RULE_SUFFIXES:
                yield path
            elif path.name.lower().endswith((".md.txt", ".mdc")):
                self.problems.append(f"Skipped {path}: a rule's name must end in .md")

    def _dangles(self, path: Path) -> bool:
        try:
            check_link(path)
        except ConfigError as error:
            self.problems.append(f"Skipped: {error}")
            return True
        return False

    def _limited(self, paths: Iterator[Path], origin: Path) -> Iterator[Path]:
        yield from islice(paths, MAX_FILES)
        if next(paths, None):
            self.problems.append(f"Read only the first {MAX_FILES} files of {origin}")

    def _inside(self, path: Path) -> bool:
        real = _real(path)
        if real.is_relative_to(self._root) and ".git" not in real.relative_to(self._root).parts:
            return True
        self.problems.append(f"Skipped {path}: it leads outside the project's files")
        return False

    def _read(self, path: Path, own: bool) -> str:
        """Empty when the file cannot be used."""
        if not own and not self._inside(path):
            return ""
        if not own and not self._may_read(path):
            self.problems.append(f"Skipped {path}: reading it is denied or needs approval")
            return ""
        try:
            with path.open(encoding="utf-8-sig", errors="replace") as file:
                text = file.read(MAX_CHARACTERS)
        except OSError as error:
            self.problems.append(f"Skipped {path}: {error.strerror}")
            return ""
        if "\0" in text:
            self.problems.append(f"Skipped {path}: it is not UTF-8 text")
            return ""
        if "\ufffd" in text:
            self.problems.append(f"Some characters of {path} are unreadable; save it as UTF-8")
        return text.strip()


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))
