"""How quick the terminal is: `python benchmarks/terminal.py [COMMAND ...]`.

Drawing: the CPU time that a chunk costs the view, in the second and the last tenth of a long reply. Each
chunk is followed by a redraw of the live area, which is more often than the program does it.

First key: from launch until a typed key shows, for `roost` and for COMMAND in turns. Both get this
environment and folder, so set a model up for each. No request is sent.
"""

import os
import select
import signal
import statistics
import subprocess
import sys
import termios
import time
import tty
from pathlib import Path

from roost.frontends.tui.view import View
from roost.protocol.events import Event

ROOST = str(Path(sys.executable).with_name("roost"))
LENGTH, CHUNK, ROUNDS = 100_000, 20, 9
KEY = "Ж".encode()  # in no banner
REPLIES = {b"\x1b[6n": b"\x1b[1;1R", b"\x1b[c": b"\x1b[?62c"}  # what a terminal answers

SENTENCE = "The **parser** reads `config.yaml` once and keeps the result. "
CODE = "def area(width, height=2):\n    return width * height  # in cells\n"
HEADER, ROW = "| Name | Size |\n| --- | ---: |\n", "| `config.yaml` | 120 |\n"
SHAPES = {  # an opening, and what repeats
    "mixed": (
        "",
        f"## Part\n\n{SENTENCE * 4}\n\n- one\n- two\n\n```python\n{CODE * 3}```\n\n{HEADER}{ROW * 4}\n",
    ),
    "one paragraph": ("", SENTENCE),
    "one word": ("", "x"),
    "Chinese": ("", "解析器只读取一次配置文件。"),
    "one list": ("", f"- {SENTENCE}\n"),
    "one code block": ("```python\n", CODE),
    "one open string": ('```python\n"""', f"{SENTENCE}\n"),
    "one table": (HEADER, ROW),
}


def drawing(opening: str, unit: str) -> tuple[float, float]:
    """Mean microseconds for a chunk, early and late. The first tenth pays for imports, so it is left out."""
    text, view, costs = (opening + unit * (LENGTH // len(unit) + 1))[:LENGTH], View(lambda: 100), []
    for start in range(0, LENGTH, CHUNK):
        event = Event("text.delta", 0, "", "", "main", None, None, {"text": text[start : start + CHUNK]})
        before = time.process_time()
        view.feed(event)
        view.take_finished()
        view.live(12)
        costs.append((time.process_time() - before) * 1e6)
    tenth = len(costs) // 10
    return statistics.mean(costs[tenth : 2 * tenth]), statistics.mean(costs[-tenth:])


def first_key(command: list[str]) -> float:
    """Milliseconds. The key is typed again and again, as a program may discard early input."""
    keyboard, device = os.openpty()
    termios.tcsetwinsize(device, (40, 100))
    tty.setcbreak(device)  # or the kernel would echo the key
    started, output = time.perf_counter(), b""
    process = subprocess.Popen(command, stdin=device, stdout=device, stderr=device, start_new_session=True)
    try:
        while KEY not in output:
            if process.poll() is not None or time.perf_counter() > started + 20:
                sys.exit(f"{command[0]} never showed the key: {output[-500:]!r}")
            if not select.select([keyboard], [], [], 0.005)[0]:
                os.write(keyboard, KEY)
                continue
            output += (chunk := os.read(keyboard, 65536))
            os.write(keyboard, b"".join(reply for query, reply in REPLIES.items() if query in chunk))
        return (time.perf_counter() - started) * 1000
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        os.close(keyboard)
        os.close(device)


if __name__ == "__main__":
    print(f"{'µs for a chunk':<18}{'early':>8}{'late':>8}{'ratio':>8}")
    for name, shape in SHAPES.items():
        early, late = drawing(*shape)
        print(f"{name:<18}{early:>8.0f}{late:>8.0f}{late / early:>8.2f}")
    commands = [[ROOST], sys.argv[1:]] if sys.argv[1:] else [[ROOST]]
    rounds = [[first_key(command) for command in commands] for _ in range(ROUNDS + 1)][1:]
    print(f"\n{'ms to first key':<18}{'least':>8}{'median':>8}")
    for command, times in zip(commands, zip(*rounds, strict=True), strict=True):
        print(f"{Path(command[0]).name:<18}{min(times):>8.0f}{statistics.median(times):>8.0f}")
