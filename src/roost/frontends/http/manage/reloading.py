"""Applies changed settings, and knows which of them a running process cannot take up."""

from weakref import WeakKeyDictionary

from roost.core.host import Host
from roost.protocol.messages import Json

_first_port: WeakKeyDictionary[Host, int] = WeakKeyDictionary()


def reload(host: Host) -> Json:
    """Bad settings raise. Endpoints and keys need no restart, since each run reads them anew."""
    port = _first_port.setdefault(host, host.config.settings.daemon.port)
    host.reload()
    if host.config.settings.daemon.port == port:
        return {"restart_required": False}
    return {"restart_required": True, "restart_reason": "daemon.port has changed"}
