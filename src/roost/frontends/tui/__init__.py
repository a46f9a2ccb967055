"""The chat on a terminal: finished output in the scrollback, and a small live area below it."""
