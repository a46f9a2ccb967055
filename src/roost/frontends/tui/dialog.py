"""What takes the draft's place for a moment: a line to type in, under some rows to choose from."""

from abc import ABC, abstractmethod


class Dialog(ABC):
    selected = 0

    @property
    @abstractmethod
    def hint(self) -> str:
        """The keys that work, for the bottom line."""

    @abstractmethod
    def render(self, width: int, height: int) -> str:
        """ANSI text."""

    @abstractmethod
    def move(self, by: int) -> None: ...

    @abstractmethod
    def typed(self, text: str) -> None:
        """The line has changed."""

    @abstractmethod
    def accept(self, text: str) -> None: ...

    @abstractmethod
    def dismiss(self) -> None: ...
