"""Keeps a native library's allocator from taking memory that it will not use."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

_EAGER = "MIMALLOC_ARENA_EAGER_COMMIT"


@contextmanager
def small_pages() -> Iterator[None]:
    """Around the import of a library that has mimalloc, which reads its options as it loads.

    It would ask Linux for huge pages: 2 MiB to clear and keep for each few bytes that it touches.
    """
    if _EAGER in os.environ:
        yield
        return
    os.environ[_EAGER] = "0"
    try:
        yield
    finally:
        del os.environ[_EAGER]  # the programs that Roost starts must not inherit it
