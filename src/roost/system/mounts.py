"""Which file systems keep change times true, and are changed by this machine alone."""

import os
import re
from pathlib import Path

from roost.system import MACOS

# Not those of a network, a virtual machine's shared folder or a memory stick.
_EXACT = {"ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "f2fs", "tmpfs", "overlay", "apfs", "hfs"}


def doubtful_mounts() -> tuple[str, ...]:
    """The folders, each with a last slash, under which a change may go unnoticed."""
    try:
        kinds = _kinds()
    except OSError:
        kinds = {}
    return tuple(f"{at.rstrip('/')}/" for at, kind in ({"/": ""} | kinds).items() if kind not in _EXACT)


def _kinds() -> dict[str, str]:
    if MACOS:
        import psutil

        return {mount.mountpoint: mount.fstype for mount in psutil.disk_partitions(all=True)}
    rows = (line.split(" ") for line in os.fsdecode(Path("/proc/self/mounts").read_bytes()).split("\n")[:-1])
    return {re.sub(r"\\([0-7]{3})", lambda code: chr(int(code[1], 8)), row[1]): row[2] for row in rows}
