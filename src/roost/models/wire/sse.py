"""Server-sent events, as far as model APIs use them: the type of an event is also in its data."""

from roost.protocol.errors import ModelError


class EventParser:
    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._line = bytearray()
        self._data = bytearray()

    def feed(self, chunk: bytes) -> list[bytes]:
        """The data of each event that `chunk` completes."""
        self._line += chunk
        if len(self._line) + len(self._data) > self._max_bytes:
            raise ModelError(f"an event in the stream is larger than {self._max_bytes >> 20} MiB")
        if b"\n" not in chunk:
            return []
        *lines, self._line = self._line.split(b"\n")
        events = []
        for line in lines:
            if line.startswith(b"data:"):
                self._data += line[5:] + b"\n"
            elif not line.strip():
                if data := self._data.strip():
                    events.append(bytes(data))
                self._data.clear()
        return events

    def finish(self) -> list[bytes]:
        """The last event, where a server left out the blank line after it."""
        return self.feed(b"\n\n")
