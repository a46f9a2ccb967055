"""Writing to standard streams whose reader may go away."""

import errno
import os
from typing import TextIO


def write(stream: TextIO, text: str) -> None:
    """A reader that has left, as with `| head` or a closed terminal, is no reason to fail the turn."""
    try:
        stream.write(text)
        stream.flush()
    except OSError as error:
        discard(stream)  # otherwise the same text fails again at every write, and at exit
        if error.errno not in (errno.EPIPE, errno.EIO):
            raise


def discard(stream: TextIO) -> None:
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())
