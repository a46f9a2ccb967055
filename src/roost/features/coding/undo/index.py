"""Git as a fast cache of file times and a reader of `.gitignore`.

It runs on an index of Roost's own, writes no objects, and sees none of the user's configuration.
"""

import os
import shutil
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from roost import subprocesses
from roost.protocol.errors import RoostError
from roost.system.paths import SEPARATOR, vital_variables

TIME_LIMIT = 120  # seconds
_ALWAYS_IGNORED = "node_modules/\n.venv/\n__pycache__/\n"


class Index:
    """Every path is absolute. Use it under the folder's lock."""

    def __init__(self, root: bytes, folder: Path) -> None:
        self.root, self.folder = root, folder
        self.top = root  # where its names start: higher up, if it began as a copy of a repository's

    def prepare(self) -> None:
        if not shutil.which("git"):
            raise RoostError("git is not installed")
        if not (self.folder / "HEAD").exists():
            for name in ("objects", "refs", "info"):
                (self.folder / name).mkdir(parents=True, exist_ok=True)
            (self.folder / "info/exclude").write_text(_ALWAYS_IGNORED)
            (self.folder / "info/attributes").write_text("* -text -filter -ident -working-tree-encoding\n")
            (self.folder / "HEAD").write_text("ref: refs/heads/main\n")
        (self.folder / "index.lock").unlink(missing_ok=True)  # left by a killed process

    def stamp(self) -> bytes:
        """Names its present state: it is the checksum at the file's end."""
        try:
            with open(self.folder / "index", "rb") as index:
                index.seek(max(index.seek(0, os.SEEK_END) - 20, 0))
                return index.read()
        except FileNotFoundError:
            return b""

    def forget(self) -> None:
        (self.folder / "index").unlink(missing_ok=True)

    def compare(self) -> tuple[set[bytes], set[bytes], bool]:
        """The entries that were touched or are gone, and the files and folders that it does not hold.

        Also whether git complained, which is all that it does about a folder that it cannot enter.
        """
        with ThreadPoolExecutor(1) as pool:
            listing = pool.submit(self._run, "ls-files", "-z", "--others", "--directory")
            touched = self._run("diff-files", "-z", "--name-only", "--relative", "--", ".")
        others = listing.result()
        return self._paths(touched.stdout), self._paths(others.stdout), bool(touched.errors or others.errors)

    def entries(self) -> set[bytes]:
        return self._paths(self.git("ls-files", "-z"))

    def ignored(self, paths: set[bytes]) -> set[bytes]:
        """By the workspace's own files. A repository around it may ignore all of it."""
        flags = ("-z", "--stdin", "--no-index")
        return self._paths(self.git("check-ignore", *flags, stdin=self._names(paths), top=self.root))

    def mark_seen(self, present: set[bytes], gone: set[bytes]) -> None:
        if gone:
            self.git("update-index", "--force-remove", "-z", "--stdin", stdin=self._names(gone))
        if present:
            flags = ("--add", "--remove", "--replace", "--info-only", "-z", "--stdin")
            self.git("update-index", *flags, stdin=self._names(sorted(present)))

    def git(self, *arguments: str, stdin: bytes = b"", top: bytes = b"") -> bytes:
        return self._run(*arguments, stdin=stdin, top=top).stdout

    def _run(self, *arguments: str, stdin: bytes = b"", top: bytes = b"") -> subprocesses.Completed:
        environ = {
            **vital_variables(),
            "PATH": os.environ.get("PATH", os.defpath),
            "GIT_DIR": str(self.folder),
            "GIT_WORK_TREE": os.fsdecode(top or self.top),
            "GIT_CONFIG_NOSYSTEM": "1",
        }
        done = subprocesses.run_blocking(
            ["git", *arguments], stdin, cwd=os.fsdecode(self.root), env=environ, timeout=TIME_LIMIT
        )
        if done.code not in (0, 1):  # 1: nothing is ignored
            raise RoostError(f"git failed: {done.errors}")
        return done

    def _names(self, paths: Iterable[bytes]) -> bytes:
        # The leading "./" keeps a name that starts with a colon from being read as a pattern.
        return b"".join(b"." + path[len(self.root) :].replace(SEPARATOR, b"/") + b"\0" for path in paths)

    def _paths(self, listing: bytes) -> set[bytes]:
        return {
            self.root + (b"/" + name.removeprefix(b"./")).rstrip(b"/").replace(b"/", SEPARATOR)
            for name in listing.split(b"\0")[:-1]
        }
