"""`roost undo`."""

from argparse import Namespace

from roost.features.undo.cli import configure, run_on_session
from roost.features.undo.timeline import Timeline

__all__ = ["configure", "run"]


def run(args: Namespace) -> int:
    return run_on_session(args, Timeline.undo)
