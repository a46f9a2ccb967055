"""The installed command on a pseudo-terminal."""

import os
import select


class Terminal:
    def __init__(self, user):
        self._user, self._unread = user, b""
        self.screen, self.device = os.openpty()

    def start(self, *args):
        return self._user.spawn(*args, stdin=self.device, stdout=self.device, stderr=self.device)

    def type(self, keys):
        os.write(self.screen, keys.encode())

    def expect(self, text):
        """What was shown up to `text`."""
        while text.encode() not in self._unread:
            assert select.select([self.screen], [], [], 30)[0], self._unread
            self._unread += os.read(self.screen, 4096)
        shown, _, self._unread = self._unread.partition(text.encode())
        return shown.decode()
