"""Runs the user's own programs before and after calls, when a session opens and when a turn ends."""

from roost.core.manifest import Manifest

# First, so that a PostToolUse hook reads the tool's own result.
MANIFEST = Manifest(plugin="plugin:HookRunner", wake_on=("session_start",), settings=("hooks",), order=-10)
