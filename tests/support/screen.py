"""The installed command on a pseudo-terminal, seen as a person would see it."""

import fcntl
import os
import select
import struct
import subprocess
import sys
import termios
import time

import pyte

from tests.support.user import ROOST

ENTER, ESC, TAB, SHIFT_TAB, UP, DOWN = "\r", "\x1b", "\t", "\x1b[Z", "\x1b[A", "\x1b[B"
CTRL_C, CTRL_D = "\x03", "\x04"

# Makes the terminal the program's own, so that Ctrl-C and resizing send their signals.
_LOGIN = "import os, sys; os.login_tty(0); os.execv(sys.argv[1], sys.argv[1:])"


class Screen:
    """Use it as a context manager: `with Screen(user).start() as screen`."""

    def __init__(self, user, columns=100, rows=30):
        self.user, self.process, self.raw = user, None, b""
        self.emulator = pyte.HistoryScreen(columns, rows, history=100_000)
        self._stream = pyte.ByteStream(self.emulator)
        self._master, self.device = os.openpty()
        self.resize(columns, rows)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        os.close(self._master)
        os.close(self.device)

    def start(self, *args):
        self.process = subprocess.Popen(
            [sys.executable, "-S", "-c", _LOGIN, ROOST, *args],
            cwd=self.user.work,
            env={"TERM": "xterm-256color"} | self.user.env,
            stdin=self.device,
        )
        self.user.processes.append(self.process)
        return self

    def resize(self, columns, rows=None):
        rows = rows or self.emulator.lines
        self.read(0)
        self.emulator.resize(rows, columns)
        fcntl.ioctl(self._master, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))

    def type(self, keys):
        os.write(self._master, keys if isinstance(keys, bytes) else keys.encode())

    def send(self, line):
        """Type a line and Enter, and pause so that what follows is not part of one paste."""
        self.type(line + ENTER)
        self.settle(0.1)

    def read(self, timeout):
        while select.select([self._master], [], [], timeout)[0]:
            data = os.read(self._master, 65536)
            self.raw += data
            self._stream.feed(data)
            timeout = 0

    def settle(self, seconds):
        """Let time pass, to show that something does not happen."""
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            self.read(left)

    @property
    def lines(self):
        """The rows on the screen."""
        return [self._row(self.emulator.buffer[y]) for y in range(self.emulator.lines)]

    @property
    def text(self):
        """The scrollback and the screen."""
        return "\n".join([*map(self._row, self.emulator.history.top), *self.lines]).rstrip()

    @property
    def cursor_line(self):
        return self.lines[self.emulator.cursor.y]

    def until(self, condition, seconds=30):
        deadline = time.monotonic() + seconds
        while not (value := condition()):
            assert time.monotonic() < deadline, f"It never came true. The screen:\n{self.text}"
            self.read(0.02)
        return value

    def expect(self, text):
        self.until(lambda: text in self.text)

    def wait(self):
        """The exit code."""
        self.until(lambda: self.process.poll() is not None)
        self.read(0)
        assert "Traceback" not in self.text, self.text
        return self.process.returncode

    def _row(self, cells):
        return "".join(cells[x].data for x in range(max(cells, default=-1) + 1)).rstrip()
