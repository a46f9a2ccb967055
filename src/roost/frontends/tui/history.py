"""Earlier drafts, kept where only their owner can read them."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from pathlib import Path

from prompt_toolkit.history import FileHistory

_RECALLED = 1000


class DraftHistory(FileHistory):
    """A history that cannot be read or written is no reason to stop a chat."""

    def __init__(self, home: Path) -> None:
        self._path = home / "history"
        super().__init__(self._path)

    def load_history_strings(self) -> Iterable[str]:
        with suppress(OSError):
            return list(islice(super().load_history_strings(), _RECALLED))
        return []

    def store_string(self, string: str) -> None:
        with suppress(OSError):
            self._path.touch(mode=0o600)
            super().store_string(string)
