"""How far the live area has moved when a terminal rewraps its rows to a narrower window."""

import os

from prompt_toolkit.application import Application

# A terminal cannot be asked whether it rewraps. Assuming so wrongly would erase finished text.
_REWRAPPING_TERMS = ("tmux", "alacritty", "foot", "xterm-kitty", "xterm-ghostty")
_REWRAPPING_VARIABLES = ("TMUX", "TERM_PROGRAM", "VTE_VERSION", "KONSOLE_VERSION", "WT_SESSION")


def rows_gained(app: Application[None], columns: int) -> int:
    """Between the top of the last frame and the cursor, now that the window has so many columns."""
    frame = app.renderer.last_rendered_screen
    if frame is None or not _rewraps():
        return 0
    cursor = frame.get_cursor_position(app.layout.current_window)
    rows = (frame.data_buffer[y].items() for y in range(cursor.y))
    last_cells = [max((x for x, cell in row if cell.char != " "), default=0) for row in rows]
    return sum(x // columns for x in (*last_cells, max(cursor.x - 1, 0)))


def _rewraps() -> bool:
    named = os.environ.get("TERM", "").startswith(_REWRAPPING_TERMS)
    return named or any(map(os.environ.get, _REWRAPPING_VARIABLES))
