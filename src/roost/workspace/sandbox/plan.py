"""What one command may see and change, whichever system enforces it."""

from pathlib import Path

from msgspec import Struct


class Plan(Struct, frozen=True, kw_only=True):
    """Paths are resolved. Where they nest, the innermost decides."""

    full: bool  # otherwise the machine is as it is, less `hidden`
    hidden: frozenset[Path]
    writable: frozenset[Path] = frozenset()
    readable: frozenset[Path] = frozenset()  # in sight even inside a hidden folder
    read_only: frozenset[Path] = frozenset()  # exceptions to `writable`, existing or not
