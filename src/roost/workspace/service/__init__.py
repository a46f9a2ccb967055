"""The daemon as other processes see it: finding, installing, starting and stopping it."""

from roost.workspace.service.control import repair

__all__ = ["repair"]
