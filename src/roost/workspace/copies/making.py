"""Makes a copy, reads what has changed in it, and removes it. The original is only ever read."""

import filecmp
import os
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from roost.protocol.changes import LINK, Change, Version
from roost.protocol.errors import RoostError, UsageError
from roost.protocol.events import timestamp
from roost.settings.config import Config
from roost.settings.copies import FOLDER, RECORD, Copy
from roost.settings.places import is_repository
from roost.system import WINDOWS
from roost.system.files import changed_at
from roost.system.mounts import doubtful_mounts
from roost.workspace.atomic import write_atomically
from roost.workspace.copies.borrowing import borrow, relink
from roost.workspace.copies.git import Git
from roost.workspace.copies.merging import merged_into
from roost.workspace.copies.survey import Survey, files_in, is_cache, is_environment, is_installed, is_output
from roost.workspace.copies.tree import mode_of, read, write

MAX_CHANGED_BYTES = 256 << 20

_BASE = "base"  # the files as they were copied, out of the run's reach
_CARRIED = "carried"
_STAMPS = "stamps"  # of the files in the copy, as they were made

_Stamp = tuple[int, int]


def make(config: Config, name: str, changes: Sequence[Change] = ()) -> Copy:
    """Of the project that `config` is in, with `changes` merged in. Whatever had that name goes."""
    if WINDOWS:
        raise RoostError("Roost cannot work on a copy on Windows. Run it in WSL for that.")
    folder, origin = config.home / FOLDER / name, project_of(config)
    found = Survey(origin, config.home, config.environ)
    remove(folder)
    root = folder / "work" / (origin.name or "root")
    folder.parent.mkdir(mode=0o700, exist_ok=True)
    root.mkdir(parents=True)
    try:
        copy = Copy(
            origin=str(origin),
            root=str(root),
            created_at=timestamp(),
            borrowed=tuple(found.borrowed),
            environments=tuple(name for name in found.borrowed if is_environment(origin / name)),
        )
        if is_repository(origin):
            copy = replace(copy, inputs=(_clone(origin, root, config.environ),))
        _fill(copy, found)
        write(root, merged_into(root, changes, config.environ), name)
        copy.inside(config.cwd).mkdir(parents=True, exist_ok=True)
        write_atomically(folder / RECORD, msgspec.json.encode(copy))
    except BaseException:
        remove(folder)
        raise
    return copy


def project_of(config: Config) -> Path:
    """The folder that a copy is made of."""
    origin = _project(config)
    if origin == config.home or Path(config.environ.get("HOME", "/")).resolve().is_relative_to(origin):
        raise UsageError(
            f"{origin} holds your keys and settings, so it is not copied. Name a project's folder."
        )
    return origin


def _project(config: Config) -> Path:
    top = config.folders[0].path
    below = top != config.cwd and is_repository(top)
    if below and Git(top, config.environ).ignored([str(config.cwd.relative_to(top))]):
        return config.cwd  # as a part of the repository, none of its changes would count
    return top


def _clone(origin: Path, root: Path, environ: Mapping[str, str]) -> str:
    """Returns where the shared objects are. A linked worktree would share branches, stash and hooks too."""
    theirs, ours = Git(origin, environ), Git(root, environ)
    ours.run(
        "clone", "--quiet", "--shared", "--no-checkout", "--template=", "--origin=origin", "--", origin, "."
    )
    ours.run("config", "--remove-section", "remote.origin")  # a push must not find the original
    if ours.commit_at("HEAD"):
        ours.run("read-tree", "HEAD")
    for key in ("core.autocrlf", "core.eol", "core.excludesFile", "core.fileMode"):
        if value := theirs.attempt("config", "--local", key).output.strip():
            ours.run("config", key, value)
    shared = (origin / theirs.line("rev-parse", "--git-common-dir")).resolve()
    (root / ".git/info").mkdir(exist_ok=True)
    with suppress(FileNotFoundError):
        shutil.copyfile(shared / "info/exclude", root / ".git/info/exclude")
    return str(shared / "objects")


def _fill(copy: Copy, found: Survey) -> None:
    origin, root, base = Path(copy.origin), Path(copy.root), copy.folder / _BASE
    for name in ("", *found.folders):
        for side in (base, root):
            (side / name).mkdir(parents=True, exist_ok=True)
    stamps = {}
    for name in found.files:
        with suppress(FileNotFoundError):  # the user is at work
            shutil.copy2(f"{origin}/{name}", f"{base}/{name}", follow_symlinks=False)
            shutil.copy2(f"{base}/{name}", f"{root}/{name}", follow_symlinks=False)
            stamps[os.fsencode(name)] = _stamp(f"{root}/{name}")
    for name in found.carried:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileNotFoundError, PermissionError):
            if (origin / name).is_symlink():
                relink(copy, origin / name)
            else:
                shutil.copy2(origin / name, root / name)
    for name in found.borrowed:
        borrow(copy, name)
    (copy.folder / _CARRIED).write_bytes(b"\0".join(map(os.fsencode, found.carried)))
    (copy.folder / _STAMPS).write_bytes(msgspec.msgpack.encode(stamps))


def _stamp(path: str | Path) -> _Stamp:
    status = os.lstat(path)
    return changed_at(status), status.st_ino


def _untouched(copy: Copy) -> set[str]:
    """The files that need no comparing. No program can set a change time back."""
    try:
        stamps = msgspec.msgpack.decode((copy.folder / _STAMPS).read_bytes(), type=dict[bytes, _Stamp])
        filled, _ = _stamp(copy.folder / _STAMPS)
    except (FileNotFoundError, msgspec.DecodeError):
        return set()
    if f"{copy.root}/".startswith(doubtful_mounts()):
        return set()
    found = set()
    for name, stamp in zip(map(os.fsdecode, stamps), stamps.values(), strict=True):
        with suppress(OSError):
            # A change within the clock's last tick would have left the same time.
            if stamp[0] < filled and stamp == _stamp(f"{copy.root}/{name}"):
                found.add(name)
    return found


def changes_in(copy: Copy, environ: Mapping[str, str]) -> list[Change]:
    """Since it was made. New files that git ignores, caches and installed packages are no changes."""
    root, base = Path(copy.root), copy.folder / _BASE
    before, after = set(files_in(base)), _files_now(copy)
    carried = os.fsdecode((copy.folder / _CARRIED).read_bytes()).split("\0")
    new = after.difference(before, carried, copy.borrowed)
    if new and is_repository(root):
        new -= Git(root, environ).ignored(sorted(new))
    filecmp.clear_cache()
    edited = {name for name in (before & after) - _untouched(copy) if not _same(base / name, root / name)}
    old_sides, new_sides = edited | (before - after), edited | new
    sides = [*(base / name for name in old_sides), *(root / name for name in new_sides)]
    if sum(path.lstat().st_size for path in sides) > MAX_CHANGED_BYTES:
        raise UsageError(f"The changes are over {MAX_CHANGED_BYTES >> 20} MiB. They stay in {root}.")
    return [
        Change(
            name,
            read(base / name) if name in old_sides else None,
            _read_back(copy, root / name) if name in new_sides else None,
        )
        for name in sorted(old_sides | new_sides)
    ]


def left_out(copy: Copy, changes: Sequence[Change]) -> list[str]:
    """Ignored files that were written in the copy, and that do not look like a program's output."""
    root, made = Path(copy.root), (copy.folder / RECORD).stat().st_mtime_ns
    others = _files_now(copy).difference(files_in(copy.folder / _BASE), (change.path for change in changes))
    return sorted(name for name in others if not is_output(name) and (root / name).lstat().st_mtime_ns > made)


def _files_now(copy: Copy) -> set[str]:
    root, base = Path(copy.root), copy.folder / _BASE

    def skips(name: str) -> bool:
        made = not (base / name).is_dir() and (is_cache(root / name) or is_installed(root / name))
        return made or name in copy.borrowed

    return set(files_in(root, skips))


def _read_back(copy: Copy, path: Path) -> Version:
    """A link that names the copy would lead nowhere once that is gone."""
    version = read(path)
    if version.mode == LINK and (target := path.readlink()).is_relative_to(copy.root):
        return Version(LINK, os.fsencode(os.path.relpath(target, path.parent)))
    return version


def _same(one: Path, other: Path) -> bool:
    if mode_of(one.lstat()) != mode_of(other.lstat()):
        return False
    return (
        os.readlink(one) == os.readlink(other) if one.is_symlink() else filecmp.cmp(one, other, shallow=False)
    )


def remove(folder: Path) -> None:
    """The record goes first, so that a crash leaves nothing that looks like a copy with files deleted."""
    if not folder.exists():
        return
    (folder / RECORD).unlink(missing_ok=True)
    for parent, folders, _ in os.walk(folder):  # Go, for one, makes its folders read-only
        for path in (Path(parent, name) for name in folders):
            if not path.is_symlink() and not os.access(path, os.R_OK | os.W_OK | os.X_OK):
                path.chmod(0o700)
    shutil.rmtree(folder)
