"""The daemon's log: bounded in size, and free of secrets."""

import logging
import os
import time
from io import TextIOWrapper
from logging.handlers import RotatingFileHandler
from typing import Any

from roost.console.text import printable
from roost.core.host import Host
from roost.protocol.events import Event
from roost.protocol.redaction import Redactor, is_secret_name
from roost.workspace.service.record import log_file

MAX_BYTES = 1_000_000  # of each of the two files
MAX_ENTRY = 8000  # characters

log = logging.getLogger("roost.daemon")


def start_log(host: Host, *, echo: bool) -> None:
    """Takes what every library logs too, such as an exception that no task caught."""
    path = log_file(host.config.home)
    path.parent.mkdir(mode=0o700, exist_ok=True)
    handlers: list[logging.Handler] = [_PrivateFile(path, maxBytes=MAX_BYTES, backupCount=1)]
    if echo:
        handlers.append(logging.StreamHandler())
    for handler in handlers:
        handler.setFormatter(_Redacting(host))
    logging.basicConfig(handlers=handlers, force=True)
    logging.getLogger("roost").setLevel(logging.INFO)
    logging.raiseExceptions = False  # a full disk loses the entry and nothing else
    host.listeners.append(_note)


def _note(event: Event) -> None:
    if event.type == "run.finished":
        run = event.data
        why = f": {run['error']}" if run["error"] else ""
        log.info("%s (%s) ended %s%s", run["id"], run["trigger"], run["status"], why)


class _PrivateFile(RotatingFileHandler):
    def _open(self) -> TextIOWrapper[Any]:
        descriptor = os.open(self.baseFilename, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        return open(descriptor, "a", encoding="utf-8", errors="replace")


class _Redacting(logging.Formatter):
    def __init__(self, host: Host) -> None:
        super().__init__()
        self._host = host

    def format(self, record: logging.LogRecord) -> str:
        config = self._host.config  # as last reloaded
        named = (value for name, value in config.environ.items() if is_secret_name(name))
        redactor = Redactor([*named, *config.credentials.values()], limit=MAX_ENTRY)
        text = printable(redactor.text(super().format(record))).replace("\n", "\n  ")
        when = time.strftime("%Y-%m-%dT%H:%M:%S%z", time.localtime(record.created))
        return f"{when} {record.levelname.lower()} {text}"
