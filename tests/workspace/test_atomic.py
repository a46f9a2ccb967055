import os
import resource
from contextlib import contextmanager

import pytest

from roost.protocol.errors import ToolError
from roost.workspace.atomic import write_atomically


@contextmanager
def room_for(size):
    """The kernel refuses writes past `size`, part-way through, as a full disk does."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "file"
    path.write_bytes(b"old")
    return path


def test_a_new_file_gets_its_folders_and_obeys_the_umask(tmp_path):
    umask = os.umask(0o027)
    try:
        write_atomically(tmp_path / "a/b/c", b"new")
    finally:
        os.umask(umask)
    assert (tmp_path / "a/b/c").stat().st_mode & 0o777 == 0o640


def test_the_mode_stays_and_the_time_moves(file):
    file.chmod(0o751)
    os.utime(file, (1, 1))
    write_atomically(file, b"")
    assert file.stat().st_mode & 0o777 == 0o751
    assert file.stat().st_mtime > 1


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_the_owner_stays(file):
    os.chown(file, 1234, 5678)
    write_atomically(file, b"new")
    assert (file.stat().st_uid, file.stat().st_gid) == (1234, 5678)


@pytest.mark.parametrize("data", [b"x", b"much longer"])
@pytest.mark.parametrize("make_link", [os.symlink, os.link])
def test_links_stay_links(file, make_link, data):
    link = file.with_name("link")
    make_link(file, link)
    write_atomically(link, data)
    assert file.read_bytes() == data
    assert link.samefile(file)


def test_a_read_only_file_is_refused(file):
    file.chmod(0o444)
    with pytest.raises(PermissionError, match="read-only"):
        write_atomically(file, b"new")
    assert file.read_bytes() == b"old"


def test_a_pipe_is_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(ToolError, match="is a pipe"):
        write_atomically(tmp_path / "pipe", b"new")


@pytest.mark.parametrize("linked", [False, True])
def test_running_out_of_room_loses_nothing(file, linked):
    if linked:
        os.link(file, file.with_name("link"))
    names = sorted(os.listdir(file.parent))
    with pytest.raises(OSError, match="too large") as failure, room_for(100):
        write_atomically(file, b"x" * 1000)
    assert failure.value.filename == str(file)
    assert file.read_bytes() == b"old"
    assert sorted(os.listdir(file.parent)) == names
