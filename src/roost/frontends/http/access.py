"""Who may use the API: a holder of the token, who addresses this machine and is no foreign web page."""

import hmac
import os
import re
from collections.abc import Mapping
from pathlib import Path

from roost.protocol.errors import ConfigError, RoostError
from roost.settings.files import read_text, write_text


class Unauthorized(RoostError):
    http_status = 401


class Forbidden(RoostError):
    http_status = 403


def load_token(home: Path) -> str:
    """The home's token, made on first use."""
    path = home / "token"
    if not (token := (read_text(path) or "").strip()):
        token = os.urandom(32).hex()
        write_text(path, token, private=True)
    if not (token.isascii() and token.isprintable()):
        raise ConfigError(f"{path} must be one line of ASCII. Delete it to get a new token.")
    if path.stat().st_mode & 0o077:
        path.chmod(0o600)
    return token


def require_local(headers: Mapping[str, str]) -> None:
    """Any port will do in `Host`, since a tunnel may change it."""
    host = headers.get("host", "").lower()
    if not re.fullmatch(r"(localhost|127\.0\.0\.1|\[::1\])(:[0-9]+)?", host):
        raise Forbidden("The Host header must name localhost or 127.0.0.1.")
    if headers.get("origin", f"http://{host}").lower() != f"http://{host}":
        raise Forbidden("Requests from other origins are refused.")


def require_token(headers: Mapping[str, str], token: str) -> None:
    scheme, _, offered = headers.get("authorization", "").partition(" ")
    if not hmac.compare_digest(offered.strip().encode(), token.encode()) or scheme.lower() != "bearer":
        raise Unauthorized("Send `Authorization: Bearer` with the content of $ROOST_HOME/token.")
