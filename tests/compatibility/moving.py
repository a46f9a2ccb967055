"""Carries a stored home and its workspace to another folder, by rewriting the paths in them.

Nothing here asks Roost how it names things: if that changes, old homes must fail to open.
"""

import hashlib
import re
import sqlite3
from binascii import crc32
from contextlib import closing

PACKED_ROOT = "/stored"  # the folder that an archive speaks of


def rewrite_paths(root, old, new):
    """In the tree at `root`, make all that names the folder `old` name `new`."""
    old_names, new_names = _names(old), _names(new)
    pairs = [(before.encode(), after.encode()) for before, after in zip(old_names, new_names, strict=True)]
    for path in sorted(root.rglob("*"), reverse=True):
        if path.suffix == ".db":
            _rewrite_database(path, pairs)
        elif path.is_file() and not path.name.endswith(("-wal", "-shm")):
            path.write_bytes(_replaced(path.read_bytes(), pairs))
        if path.name in old_names:
            path.rename(path.with_name(new_names[old_names.index(path.name)]))


def _names(root):
    """The workspace's folder in `projects/`, its folder in `checkpoints/`, and the root itself."""
    work = f"{root}/work"
    project = f"{re.sub('[^A-Za-z0-9]', '-', work[-80:]).strip('-')}-{crc32(work.encode()):08x}"
    return [project, hashlib.sha256(work.encode()).hexdigest()[:16], str(root)]


def _replaced(value, pairs):
    if isinstance(value, str):
        return _replaced(value.encode(), pairs).decode()
    for before, after in pairs if isinstance(value, bytes) else ():
        value = value.replace(before, after)
    return value


def _rewrite_database(path, pairs):
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.create_function("moved", 1, lambda value: _replaced(value, pairs))
        columns = db.execute(
            "SELECT t.name, c.name FROM pragma_table_list t, pragma_table_info(t.name) c "
            "WHERE t.type = 'table' AND t.name NOT LIKE 'sqlite_%'"
        ).fetchall()
        for table, name in columns:
            db.execute(f'UPDATE "{table}" SET "{name}" = moved("{name}") WHERE "{name}" != moved("{name}")')
        db.execute("VACUUM")  # free pages still hold the old paths
