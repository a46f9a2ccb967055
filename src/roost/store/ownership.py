"""Who runs a session: the process that holds its lock. The kernel frees the lock of a dead process."""

import asyncio
import fcntl
import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from roost.protocol.errors import SessionBusy

_LOCK_ATTEMPTS = 5


class Ownership:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @contextmanager
    def hold(self, session_id: str) -> Iterator[None]:
        self._folder.mkdir(mode=0o700, exist_ok=True)
        path = self._folder / f"{session_id}.lock"
        for _ in range(_LOCK_ATTEMPTS):
            with open(path, "ab") as lock:
                # The last owner may have removed the file after it was opened here.
                if _try_lock(lock.fileno(), fcntl.LOCK_EX) and os.fstat(lock.fileno()).st_nlink:
                    try:
                        yield
                    finally:
                        path.unlink(missing_ok=True)
                    return
            time.sleep(0.005)  # `is_held` takes the lock for an instant
        raise SessionBusy(
            f"Session {session_id} is running in another process. Wait, start a new one, or use "
            "`roost sessions steer` or `roost sessions stop`."
        )

    def is_held(self, session_id: str) -> bool:
        try:
            with open(self._folder / f"{session_id}.lock", "rb") as lock:
                return not _try_lock(lock.fileno(), fcntl.LOCK_SH)
        except FileNotFoundError:
            return False

    @contextmanager
    def listen(self, session_id: str, on_wake: Callable[[], None]) -> Iterator[None]:
        """For the owner. A FIFO, since a socket's path may be no longer than about 100 bytes."""
        path = self._folder / f"{session_id}.wake"
        with suppress(FileExistsError):
            os.mkfifo(path, 0o600)
        with ExitStack() as cleanup:
            cleanup.callback(path.unlink, missing_ok=True)
            fifo = os.open(path, os.O_RDWR | os.O_NONBLOCK)
            cleanup.callback(os.close, fifo)

            def woken() -> None:
                os.read(fifo, 4096)
                on_wake()

            loop = asyncio.get_running_loop()
            loop.add_reader(fifo, woken)
            cleanup.callback(loop.remove_reader, fifo)
            yield

    def wake(self, session_id: str) -> None:
        with suppress(OSError):  # nobody is listening, or a wake-up is already waiting
            fifo = os.open(self._folder / f"{session_id}.wake", os.O_WRONLY | os.O_NONBLOCK)
            try:
                os.write(fifo, b"!")
            finally:
                os.close(fifo)


def _try_lock(descriptor: int, kind: int) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
