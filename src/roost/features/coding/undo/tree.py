"""What each file of a folder was when it was last looked at.

That is its row in `files`, or else what the loan says. Git is silent about a file that matches its index, so
each path for which that silence would prove nothing is in `unread`.
"""

import os
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

from roost.features.coding.undo import versions
from roost.features.coding.undo.index import Index
from roost.features.coding.undo.loan import Loan, Repository
from roost.features.coding.undo.scan import MAX_FILES, Scanner, Survey
from roost.features.coding.undo.store import Change, Checkpoints, lineage
from roost.features.coding.undo.versions import ABSENT, behind_links, can_keep, status_of
from roost.protocol.errors import RoostError
from roost.system.files import changed_at

MAX_TREE_BYTES = 2**30
LARGE = 1000  # files; a smaller tree is scanned faster than a watch is set up and taken down
_FEW_FILES, _FEW_BYTES = 100, 4 * 2**20  # so little is read again faster than a large index is rewritten
_ANY_INDEX = b"changing"  # in place of a stamp, while all that the index may take in is in `unread`


class Tree:
    """Use it under the folder's lock, and begin with `load` or `survey` each time."""

    def __init__(self, store: Checkpoints, root: bytes) -> None:
        self._store, self._db, self.root = store, store.db, root
        self._index = Index(root, store.index_folder(root))
        self._scanner = Scanner(self._index, store.home)
        self._loan = Loan(self._index, [], b"")
        self.id = 0
        self._used: float | None = None  # another value in the table means that someone else has been here

    def load(self) -> None:
        self.id, used = self._db.execute(
            "SELECT id, used FROM trees WHERE root = ?", (self.root,)
        ).fetchone() or (0, None)
        if used != self._used:
            self._used = used
            self._scanner.close()
            sql = "SELECT top, names, ids, modes, sizes FROM loans WHERE tree = ?"
            self._index.top, names, *rest = self._db.execute(sql, (self.id,)).fetchone() or (
                self.root,
                b"",
                b"",
            )
            self._loan = Loan(self._index, names.split(b"\0") if names else [], *rest)

    def survey(self, *, watch: bool) -> Survey:
        """What may have changed since the last `look`. With `watch`, the next one is quicker."""
        self.load()
        self._index.prepare()
        row = self._db.execute("SELECT stamp, lender FROM trees WHERE id = ?", (self.id,)).fetchone()
        in_step = row and row[0] in (self._index.stamp(), _ANY_INDEX)
        try:
            if not self._store.turns("state = 'open' AND tree = ?", self.id):
                if not in_step or self._store.is_abandoned(row[1]):
                    return self._start_over(watch)
            elif not in_step:  # a running command is measured against these versions, so they stay
                self._index.forget()
                self._scanner.close()
                self._distrust(self._stored_paths() + [self.root + b"/" + name for name in self._loan.names])
            if found := self._scanner.update(self._is_known):
                return found
            self._scanner.watch(self._folders(watch))
            return self._scanner.survey()
        except BaseException:
            self._scanner.close()  # it has been told of changes that are now lost
            raise

    def look(self, survey: Survey, *, keep_old: bool) -> tuple[list[Change], set[bytes]]:
        """Takes in the suspects. Returns their changes, and those that are too large or unreadable.

        The caller commits, so that a change is never taken in and not credited.
        """
        db, settled = self._db, time.time() - versions.SETTLE_SECONDS
        unread = {path for (path,) in db.execute("SELECT path FROM unread WHERE tree = ?", (self.id,))}
        paths = survey.suspects | unread
        present = {path: status for path in paths - behind_links(paths) if (status := status_of(path))}
        keepable = {path for path, status in present.items() if can_keep(path, status)}
        size = sum(present[path].st_size for path in keepable)
        if size > MAX_TREE_BYTES:
            raise RoostError(f"the folder has over {MAX_TREE_BYTES // 2**20:,} MB of new files")
        unkept, again = present.keys() - keepable, paths
        # Git takes a folder for full as long as its index has a file there.
        if (paths - unread).difference(present) or len(paths) > _FEW_FILES or size > _FEW_BYTES:
            self._distrust(paths)
            self._index.mark_seen(keepable, paths - keepable)
            again = unkept | {path for path in keepable if changed_at(present[path]) / 1e9 > settled}
        old = self.versions(sorted(paths), keep_old=keep_old)
        new = self._store.versions.capture_all(sorted(present))
        changes = self.take_in(old, new)
        db.execute("DELETE FROM unread WHERE tree = ?", (self.id,))
        self.look_again(again)
        self._save()
        survey.suspects.clear()
        return changes, unkept

    def versions(self, paths: list[bytes], *, keep_old: bool) -> dict[bytes, str]:
        """As last seen. Without `keep_old`, the content of a borrowed file is let go."""
        stored = {path: self._stored(path) for path in paths}
        lent = [path for path, version in stored.items() if version is None and self._loan.lends(path)]
        found = {path: version or ABSENT for path, version in stored.items()}
        if not keep_old:
            return found | dict.fromkeys(lent, "?")
        kept = self._store.versions.keep_all(self._loan.fetch(lent))
        self._db.commit()
        return found | kept

    def take_in(self, old: dict[bytes, str], new: dict[bytes, str]) -> list[Change]:
        changes = [
            Change(path, was, now) for path, was in old.items() if (now := new.get(path, ABSENT)) != was
        ]
        rows = (
            (self.id, path, new.get(path, ABSENT)) for path in old if path in new or self._loan.lends(path)
        )
        self._db.executemany("INSERT OR REPLACE INTO files VALUES (?, ?, ?)", rows)
        gone = ((self.id, c.path) for c in changes if c.new == ABSENT and not self._loan.lends(c.path))
        self._db.executemany("DELETE FROM files WHERE tree = ? AND path = ?", gone)
        return changes

    def look_again(self, paths: Iterable[bytes]) -> None:
        self._db.executemany(
            "INSERT OR IGNORE INTO unread VALUES (?, ?)", ((self.id, path) for path in paths)
        )

    def close(self) -> None:
        self._scanner.close()

    def _start_over(self, watch: bool) -> Survey:
        if repository := Repository.around(self.root):
            try:
                return self._borrow(repository, watch)
            except (OSError, RoostError):  # on another file system, say, or with an index in several parts
                self._db.rollback()
        self._reset()
        self._save()
        self._db.commit()
        return self._scanner.survey()

    def _borrow(self, repository: Repository, watch: bool) -> Survey:
        packs, loose = repository.object_files()
        self._reset(b"\0".join(repository.objects + b"/" + name for name in packs + loose[:1]))
        self._loan = loan = Loan.begin(self._index, repository)
        if not 0 < len(loan.names) <= MAX_FILES or loan.reaches_into(os.fsencode(self._store.home.resolve())):
            raise RoostError("nothing to borrow, too much, or files of Roost's own")
        self._scanner.watch(self._folders(watch))
        with ThreadPoolExecutor(1) as pool:
            survey = pool.submit(self._scanner.survey)
            doubtful = loan.secure(repository, packs + loose)
        found = survey.result()
        values = (repository.top, b"\0".join(loan.names), loan.ids, loan.modes, loan.sizes)
        self._db.execute("INSERT INTO loans VALUES (?, ?, ?, ?, ?, ?)", (self.id, *values))
        self.look_again(doubtful)
        self._save()
        self._db.commit()
        return found

    def _reset(self, lender: bytes = b"") -> None:
        self._db.execute("UPDATE turns SET tree = NULL WHERE root = ?", (self.root,))
        self._store.drop_tree(self.root)
        self._db.execute(
            "INSERT INTO trees (root, used, lender) VALUES (?, ?, ?)", (self.root, time.time(), lender)
        )
        self._db.commit()
        self.load()
        self._index.prepare()

    def _distrust(self, paths: Iterable[bytes]) -> None:
        self.look_again(paths)
        self._db.execute("UPDATE trees SET stamp = ? WHERE id = ?", (_ANY_INDEX, self.id))
        self._db.commit()

    def _save(self) -> None:
        self._used = time.time()
        self._db.execute(
            "UPDATE trees SET stamp = ?, used = ? WHERE id = ?", (self._index.stamp(), self._used, self.id)
        )

    def _stored(self, path: bytes) -> str | None:
        row = self._db.execute(
            "SELECT version FROM files WHERE tree = ? AND path = ?", (self.id, path)
        ).fetchone()
        return row[0] if row else None

    def _is_known(self, path: bytes) -> bool:
        return self._loan.lends(path) if (version := self._stored(path)) is None else version != ABSENT

    def _stored_paths(self) -> list[bytes]:
        """With the loan's, these are all that the index can hold."""
        sql = "SELECT path FROM files WHERE tree = ?1 UNION SELECT path FROM unread WHERE tree = ?1"
        return [path for (path,) in self._db.execute(sql, (self.id,))]

    def _folders(self, watch: bool) -> set[bytes]:
        """Those to watch."""
        if not (watch and self._scanner.can_watch):
            return set()
        stored, lent = self._stored_paths(), self._loan.names
        if len(stored) + len(lent) < LARGE:
            return set()
        below = {self.root + b"/" + name for name in {name.rpartition(b"/")[0] for name in lent} if name}
        found = {self.root}
        for folder in below | {path.rpartition(b"/")[0] for path in stored}:
            for above in lineage(folder):
                if above in found or len(above) < len(self.root):
                    break
                found.add(above)
        return found
