"""Lists and searches. Every path passes the gate before it is shown or counted."""

from __future__ import annotations

import asyncio
import os
import re
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from roost.core.context import Context
from roost.protocol.errors import ToolError
from roost.system.filenames import slashed
from roost.tools.files.content import text_encoding
from roost.tools.files.paths import not_found, printable
from roost.workspace.files import OpenFile
from roost.workspace.globs import Pattern
from roost.workspace.ripgrep import ripgrep
from roost.workspace.workspace import repository_root

if TYPE_CHECKING:
    from roost.tools.files.find import Glob, Grep

MAX_ROWS = 200
_MAX_COLUMNS = 300
_MAX_PATTERN = 10_000
_NOTE_ROOM = 120
_SECOND_LOOK = 1  # seconds
_NAMED = 5
_NEVER_SEARCHED = "symbolic links, .git and files that need permission"
_UNREADABLE = "[Some paths could not be read.]"
_IGNORED = "[Ignored files were not searched. To include them, set ignored=true.]"
_LINE = re.compile(rb"([^\0]+)\0(\d+)([:-])([^\n]*?)\r?\n")
_COUNT = re.compile(r"\./([^\0]+)\0(\d+)\r?\n")


class _Tally:
    """Counts every result, and keeps the first names in sorted order."""

    def __init__(self, ctx: Context, searched: Path, folder: Path, glob: str = "") -> None:
        self.total = self.files = 0
        self._ctx, self._searched, self.folder = ctx, searched, folder
        self.pattern = Pattern(slashed(glob).removeprefix(f"{slashed(folder)}/"))
        self.first: dict[str, int] = {}  # each with its number of results
        self._unfinished = b""

    @cached_property
    def readable(self) -> Callable[[Sequence[str]], list[str]]:
        gate, folder, searched = self._ctx.session.gate, self.folder, self._searched
        if searched == folder:
            return gate.sieve(folder)
        return lambda names: [name for name in names if gate.may_read(folder / name, searched)]

    def add(self, names: Sequence[str], counts: Mapping[str, str] | None = None) -> None:
        """Of paths that may be shown."""
        self.files += len(names)
        self.total += sum(map(int, map(counts.__getitem__, names))) if counts else len(names)
        last = next(reversed(self.first)) if len(self.first) == MAX_ROWS else None
        if early := [name for name in names if last is None or name < last]:
            found = self.first | {
                name: int(counts[name]) if counts else 1 for name in sorted(early)[:MAX_ROWS]
            }
            self.first = {name: found[name] for name in sorted(found)[:MAX_ROWS]}

    def missed_some(self, log: str) -> bool:
        """Whether ripgrep ignored a folder, or a file that the pattern names."""
        return any(self.pattern.matches(it) or os.path.isdir(self.folder / it) for it in _ignored(log))

    def take_names(self, chunk: bytes) -> None:
        whole, _, self._unfinished = (self._unfinished + chunk).rpartition(b"\0")
        self.add(self._wanted(os.fsdecode(b"\0" + whole).split("\0./")[1:]))

    def take_counts(self, chunk: bytes) -> None:
        data = self._unfinished + chunk
        done = data.find(b"\n", data.rfind(b"\0")) + 1 if b"\0" in data else 0
        counts, self._unfinished = dict(_COUNT.findall(os.fsdecode(data[:done]))), data[done:]
        self.add(self._wanted(list(counts)), counts)

    def _wanted(self, names: list[str]) -> list[str]:
        return self.readable(matching) if (matching := self.pattern.select(names)) else []

    def label(self, name: str) -> str:
        start = self._inside
        return _label(self._ctx, self.folder / name) if start is None else _one_line(start + name.rstrip("/"))

    @cached_property
    def _inside(self) -> str | None:
        """What leads to the folder from the workspace, if it lies there."""
        root = self._ctx.workspace.root
        if not self.folder.is_relative_to(root):
            return None
        return "".join(f"{part}/" for part in self.folder.relative_to(root).parts)

    def some(self) -> str:
        first = list(self.first)[:_NAMED]
        names = [self.label(name)[-80:] + "/" * name.endswith("/") for name in first]
        return ", ".join(names) + f" and {self.files - _NAMED:,} more" * (self.files > _NAMED)


async def list_folder(ctx: Context, folder: Path) -> str:
    _require_folder(ctx, folder)
    entries = await asyncio.to_thread(_entries, folder)
    # ripgrep lists no folders or links, so the listing is ours, less what its log says it ignores.
    ignored = set(_ignored(await _walk_log(folder, "--max-depth=1", "--threads=1")))
    tally, skipped = _Tally(ctx, folder, folder), _Tally(ctx, folder, folder)
    readable = tally.readable([name for name, is_link in entries.items() if not is_link])
    for index, name in enumerate((name for name, is_link in entries.items() if is_link), 1):
        readable += [name] * ctx.session.gate.may_read(folder / name, folder)
        if index % 500 == 0:
            await asyncio.sleep(0)
    tally.add([name for name in readable if name.removesuffix("/") not in ignored])
    skipped.add([name for name in readable if name.removesuffix("/") in ignored])
    heading = f"{_label(ctx, folder)[-60:]} has {tally.total:,} {'entry' if tally.total == 1 else 'entries'}"
    rows = [heading, *map(_one_line, tally.first)]
    notes = [f"[Also here, but ignored: {skipped.some()}.]"] if skipped.total else []
    if tally.total + skipped.total < len(entries):
        notes.append("[Entries that need permission are left out.]")
    return _bounded(ctx, rows, tally.total + 1, "entries", "Use glob to narrow down.", notes)


async def find_names(ctx: Context, folder: Path, query: Glob) -> str:
    _require_folder(ctx, folder)
    tally = _Tally(ctx, folder, folder, query.pattern)
    types = _types(tally.pattern)
    listing = ["--files", "--null", *types, *_walk(folder, query.ignored), "."]
    code, _, missed = await _search(
        listing, tally, tally.take_names, by_type=bool(types), heeds_ignores=not query.ignored
    )
    notes = [_UNREADABLE] * (code > 1)
    if not tally.total:
        left_out = await _left_out(_Tally(ctx, folder, folder, query.pattern), listing, "ignored")
        return "\n".join(["No files match.", left_out, *notes])
    notes += [_IGNORED] * missed
    rows = [tally.label(name) for name in list(tally.first)[: _most(query.limit)]]
    return _bounded(ctx, rows, tally.total, "files", "Narrow the pattern or path.", notes)


async def find_lines(ctx: Context, path: Path, query: Grep) -> str:
    matching = _matching(query)
    folder, target = _grep_target(ctx, path)
    glob, walk = query.glob if target == "." else "", [*_walk(folder, query.ignored), target]
    # Counting first gives an exact total and a fixed order, without printing every match of a huge tree.
    tally = _Tally(ctx, path, folder, glob)
    types = [f"--type={query.type}"] if query.type else _types(tally.pattern)
    matching += types
    code, log, missed = await _search(
        [*matching, "--count", *walk],
        tally,
        tally.take_counts,
        by_type=bool(types),
        heeds_ignores=target == "." and not query.ignored,
    )
    complaint = "\n".join(line for line in log.splitlines() if "DEBUG|" not in line)
    if code > 1 and complaint and not tally.total:
        advice = "\nEscape ( [ { with \\." if "regex" in complaint else ""
        raise ToolError("validation", f"{complaint.removeprefix('rg: ')[:500].strip()}{advice}")
    notes, advice = [_UNREADABLE] * (code > 1), "Narrow the pattern, path or glob."
    if not tally.total:
        if target == ".":
            wider = [*matching, "--files-with-matches", "--text", *walk]
            notes.insert(0, await _left_out(_Tally(ctx, path, folder, glob), wider, "ignored or binary"))
        return "\n".join(["No matches.", *notes])
    notes += [_IGNORED] * missed
    if query.files_only or query.count:
        first = list(tally.first.items())[: _most(query.limit)]
        rows = [tally.label(name) + f":{count}" * query.count for name, count in first]
        return _bounded(ctx, rows, tally.files, "files", advice, notes)
    rows = await _matching_lines(ctx, folder, query, tally)
    return _bounded(ctx, rows, tally.total, "matches", advice, notes)


def _types(pattern: Pattern) -> list[str]:
    """Lets ripgrep pass over most other files. Its own globs would override the ignore files."""
    names = pattern.loose_names
    # It refuses an empty glob, and no type covers a name that ends in a dot.
    if not names or any(name[-1:] in ("", ".", "*") for name in names):
        return []
    return [*(f"--type-add=wanted:{name}" for name in names), "--type=wanted"]


async def _search(
    arguments: list[str], tally: _Tally, take: Callable[[bytes], None], *, by_type: bool, heeds_ignores: bool
) -> tuple[int, str, bool]:
    """The exit code, the log, and whether it passed over something ignored that could have matched."""
    if not heeds_ignores:
        return *await ripgrep(arguments, tally.folder, take), False
    if not by_type:
        code, log = await ripgrep(["--debug", *arguments], tally.folder, take)
        return code, log, tally.missed_some(log)

    # With a type the log would name every file, at ten times the cost of the search.
    async def look() -> bool:
        near = await _walk_log(tally.folder, "--max-depth=2", "--threads=1")  # nearly always enough
        return tally.missed_some(near) or tally.missed_some(await _walk_log(tally.folder))

    looking = asyncio.create_task(look())
    try:
        return *await ripgrep(arguments, tally.folder, take), bool(tally.total) and await looking
    finally:
        looking.cancel()
        await asyncio.gather(looking, return_exceptions=True)


def _matching(query: Grep) -> list[str]:
    if len(query.pattern) > _MAX_PATTERN:
        raise ToolError("validation", f"A pattern can have at most {_MAX_PATTERN:,} characters.")
    if "\n" in query.pattern and not query.multiline:
        raise ToolError("validation", "grep matches one line at a time, unless multiline is true.")
    return [
        *("--null", "--with-filename", "--no-messages", "--crlf", "--regexp", query.pattern),
        *["--ignore-case"] * query.ignore_case,
        *["--multiline", "--multiline-dotall"] * query.multiline,
    ]


async def _matching_lines(ctx: Context, folder: Path, query: Grep, tally: _Tally) -> list[str]:
    """One item for each matching line, with its context."""
    most = wanted = _most(query.limit)
    names = []
    for name, count in tally.first.items():
        if wanted > 0:
            names.append(f"./{name}")
        wanted -= count
    before, after = (query.context if lines is None else lines for lines in (query.before, query.after))
    output = bytearray()
    layout = ["--line-number", "--no-heading", f"--max-columns={_MAX_COLUMNS}", "--max-columns-preview"]
    context = [f"--before-context={before}", f"--after-context={after}", "--no-context-separator"]
    limits = ["--text", "--threads=1", f"--max-count={most}"]  # one thread keeps the order given
    await ripgrep([*_matching(query), *layout, *context, *limits, *names], folder, output.extend)
    items: list[list[str]] = []
    leading: list[str] = []
    previous = matched = (b"", 0)
    for record in _LINE.finditer(output):
        place, sign = (bytes(record[1]), int(record[2])), record[3].decode()
        row = sign.join((tally.label(os.fsdecode(place[0]).removeprefix("./")), str(place[1]), ""))
        row += record[4].decode(errors="replace")
        if (before or after) and items and place != (previous[0], previous[1] + 1):
            leading.append("--")
        previous = place
        if sign == "-":
            (items[-1] if place[0] == matched[0] and place[1] <= matched[1] + after else leading).append(row)
        elif len(items) > most:  # one more than is shown, so that the cut is reported
            break
        else:
            items.append([*leading, row])
            leading, matched = [], place
    tally.total = max(tally.total, len(items))  # a match may span lines
    return ["\n".join(item) for item in items[:most]]


async def _left_out(tally: _Tally, search: list[str], kinds: str) -> str:
    """What an empty result does not prove. It never tells whether a file that needs permission matches."""
    try:
        async with asyncio.timeout(_SECOND_LOOK):
            await ripgrep(["--no-ignore", *search], tally.folder, tally.take_names)
        skipped = _NEVER_SEARCHED
    except TimeoutError:
        skipped = f"{kinds} files, {_NEVER_SEARCHED}"
    if tally.total:
        return f"[But {kinds} files match: {tally.some()}. To search ignored files, set ignored=true.]"
    return f"[Not searched: {skipped}.]"


async def _walk_log(folder: Path, *limits: str) -> str:
    return (await ripgrep(["--files", "--debug", *limits, *_walk(folder), "."], folder, lambda chunk: None))[
        1
    ]


def _ignored(log: str) -> list[str]:
    """From ripgrep's `--debug` output: what an ignore file kept it from."""
    return re.findall(r"ignoring \./(.+?): Ignore\(IgnoreMatch\(Gitignore", slashed(log))


def _most(limit: int) -> int:
    return limit if 0 < limit < MAX_ROWS else MAX_ROWS


def _grep_target(ctx: Context, path: Path) -> tuple[Path, str]:
    """The folder to run in, and what to search there."""
    try:
        with OpenFile(path) as file:
            text_encoding(file.head, _label(ctx, path))
    except FileNotFoundError:
        raise not_found(ctx, path) from None
    except IsADirectoryError:
        return path, "."
    return path.parent, f"./{path.name}"


def _walk(folder: Path, ignored: bool = False) -> list[str]:
    arguments = ["--hidden", "--glob=!.git", "--no-ignore-messages", *["--no-ignore"] * ignored]
    real = folder.resolve()
    if not (top := repository_root(real)):
        return [*arguments, "--no-require-git"]  # in one, it would apply the .gitignore files above its root
    above = (parent / name for parent in real.parents for name in (".ignore", ".rgignore"))
    alone = top == real and not any(map(os.path.lexists, above))
    return [*arguments, *["--no-ignore-parent"] * alone]  # spares ripgrep a question for each file


def _require_folder(ctx: Context, path: Path) -> None:
    if not path.exists():
        raise not_found(ctx, path)
    if not path.is_dir():
        raise ToolError("validation", f"{_label(ctx, path)} is a file, not a folder. Use read_file.")


def _entries(folder: Path) -> dict[str, bool]:
    """Each with whether it may be a link, as any folder may on Windows."""
    with os.scandir(folder) as entries:
        kinds = ((entry, os.path.isdir(entry)) for entry in entries if entry.name != ".git")
        return {it.name + "/" * is_folder: is_folder or it.is_symlink() for it, is_folder in kinds}


def _label(ctx: Context, path: Path) -> str:
    return _one_line(ctx.workspace.label(path))


def _one_line(name: str) -> str:
    return printable(name).replace("\n", "\\n")


def _bounded(ctx: Context, rows: list[str], total: int, noun: str, advice: str, notes: Sequence[str]) -> str:
    room = ctx.settings.tools.max_output - _NOTE_ROOM - sum(map(len, notes))
    shown = []
    for row in rows:
        room -= len(row) + 1
        if room < 0:
            advice = f"Ask for less context. {advice}" if "\n" in row else advice
            break
        shown.append(row)
    if total > len(shown):
        shown.append(f"[{total - len(shown):,} more {noun} not shown. {advice}]")
    return "\n".join([*shown, *notes])
