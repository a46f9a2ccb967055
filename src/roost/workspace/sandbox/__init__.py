"""Confines a command: bubblewrap on Linux, `sandbox-exec` on macOS."""
