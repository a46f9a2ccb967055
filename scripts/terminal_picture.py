"""Makes docs/images/terminal.svg: `python -m scripts.terminal_picture`.

The installed program runs on a pseudo-terminal. The model is scripted; its tool calls really run.
The picture follows the reader's light or dark theme.
"""

import os
import select
import sys
import tempfile
import termios
import time
from html import escape
from itertools import groupby
from pathlib import Path

import pyte

from tests.support.endpoint import Reply, ScriptedEndpoint, call, say
from tests.support.user import User

PICTURE = Path(__file__).parents[1] / "docs/images/terminal.svg"
COLUMNS, LINES = 92, 70
CELL, LINE, MARGIN = 8.4, 19, 20
COLOURS = {  # by pyte's names: on light, and on dark
    "paper": ("#ffffff", "#14161b"),
    "default": ("#1f2328", "#e2e4e9"),
    "red": ("#c4262e", "#f47c7c"),
    "green": ("#1a7f37", "#7ccf8a"),
    "brown": ("#946300", "#e5c07b"),
    "blue": ("#0a5fc4", "#74aef6"),
    "magenta": ("#8a3fc7", "#c99bf0"),
    "cyan": ("#0f7b8a", "#66c7d4"),
}

SOURCE = 'import re\n\n\ndef slug(title):\n    return title.lower().replace(" ", "-")\n'
TEST = """import unittest
from slug import slug

class Slug(unittest.TestCase):
    def test_punctuation(self):
        self.assertEqual(slug("Hello, World!"), "hello-world")
"""
FIX = '"-".join(re.findall(r"\\w+", title.lower()))'
ANSWER = """Fixed. `slug` replaced spaces only; now it **keeps the words** and drops the rest.

| Title | Before | After |
| --- | --- | --- |
| Hello, World! | `hello,-world!` | `hello-world` |

```python
assert slug("Q&A: part 2") == "q-a-part-2"
```
"""
STEPS = (
    Reply(calls=[("grep", {"pattern": "def slug"}), ("read_file", {"path": "slug.py"})]),
    call("edit_file", path="slug.py", old_string='title.lower().replace(" ", "-")', new_string=FIX),
    call("bash", command="python3 -B -m unittest -q"),
    say(ANSWER),
    call("bash", command='git commit -am "Drop punctuation from slugs"'),
)


class Screen(pyte.Screen):
    def select_graphic_rendition(self, *codes: int, **_: bool) -> None:
        """pyte has no faint text, so its flag for blinking stands in."""
        super().select_graphic_rendition(*(5 if code == 2 else code for code in codes))


def record(user: User) -> Screen:
    keyboard, device = os.openpty()
    termios.tcsetwinsize(device, (LINES, COLUMNS))
    screen = Screen(COLUMNS, LINES)
    screen.write_process_input = lambda reply: os.write(keyboard, reply.encode())
    stream = pyte.ByteStream(screen)

    def wait_for(text: str) -> None:
        """Until the text has been there for a second, after which a card takes keys."""
        deadline, missing = time.monotonic() + 30, time.monotonic()
        while time.monotonic() < missing + 1:
            if select.select([keyboard], [], [], 0.1)[0]:
                stream.feed(os.read(keyboard, 65536))
            if text not in (shown := "\n".join(screen.display)):
                missing = time.monotonic()
            if missing > deadline:
                sys.exit(f"{text!r} never appeared:\n{shown.rstrip()}")

    process = user.spawn(stdin=device, stdout=device, stderr=device)
    try:
        wait_for("context")
        os.write(keyboard, b"Titles with punctuation get broken URLs. Fix it.\r")
        wait_for("tokens in")
        os.write(keyboard, b"Commit it.\r")
        wait_for("yes, once")
    finally:
        process.kill()
        process.wait()
    return screen


def svg(screen: Screen) -> str:
    used = [number for number, line in enumerate(screen.display) if line.strip()]
    width, height = round(COLUMNS * CELL + 2 * MARGIN), (used[-1] - used[0] + 1) * LINE + 2 * MARGIN
    light, dark = ("".join(f".{name}{{fill:{pair[n]}}}" for name, pair in COLOURS.items()) for n in (0, 1))
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-size="14" '
        'font-family="Menlo,DejaVu Sans Mono,Consolas,monospace">',
        "<title>Roost fixes a bug, runs the tests and asks before it commits</title>",
        "<style>text{white-space:pre}.bold{font-weight:700}.blink{opacity:.62}.italics{font-style:italic}"
        f"{light}@media(prefers-color-scheme:dark){{{dark}}}</style>",
        f'<rect class="paper" x=".5" y=".5" width="{width - 1}" height="{height - 1}" rx="8" stroke="#888"/>',
    ]
    for number in used:
        column, y = 0, MARGIN + (number - used[0]) * LINE + 14
        for classes, run in groupby((screen.buffer[number][x] for x in range(COLUMNS)), _classes):
            text = "".join(cell.data for cell in run)
            if shown := text.rstrip():
                place = f'x="{MARGIN + column * CELL:.1f}" y="{y}" textLength="{len(shown) * CELL:.1f}"'
                parts.append(f'<text class="{classes}" {place}>{escape(shown)}</text>')
            column += len(text)
    return "\n".join([*parts, "</svg>\n"])


def _classes(cell: pyte.screens.Char) -> str:
    flags = (flag for flag in ("bold", "blink", "italics") if getattr(cell, flag))
    return " ".join((cell.fg if cell.fg in COLOURS else "default", *flags))


if __name__ == "__main__":
    endpoint = ScriptedEndpoint()
    endpoint.play(*STEPS)
    with tempfile.TemporaryDirectory() as root:
        user = User(Path(root).resolve(), endpoint)
        user.work = user.home.with_name("blog")
        user.env["TERM"] = "xterm-256color"
        user.write("slug.py", SOURCE)
        user.write("test_slug.py", TEST)
        user.configure(permissions={"mode": "acceptEdits", "allow": ["bash(python3 -B -m unittest -q)"]})
        PICTURE.write_text(svg(record(user)), encoding="utf-8")
    endpoint.close()
