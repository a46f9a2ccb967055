"""What the terminal shows, as ANSI text. Nothing here touches a terminal."""

from roost.frontends.tui.view.transcript import View

__all__ = ["View"]
