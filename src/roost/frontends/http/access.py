"""Who may use the API: a holder of the token, who addresses this machine and is no foreign web page."""

import hmac
import os
import re
from collections.abc import Mapping
from pathlib import Path

from starlette.requests import cookie_parser

from roost.protocol.errors import ConfigError, RoostError
from roost.settings.files import read_text, write_text

_COOKIE_SECONDS = 30 * 24 * 3600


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


def require_token(headers: Mapping[str, str], token: str, *, changes: bool) -> None:
    """A program shows the token, a browser its cookie."""
    if "authorization" not in headers and _same(_cookie(headers), browser_token(token)):
        # A browser also adds the cookie to what a page on another port of this machine asks for.
        foreign = headers.get("sec-fetch-site", "none") not in ("same-origin", "none")
        if foreign or (changes and "origin" not in headers):
            raise Forbidden("The cookie counts only for requests from the workbench's own page.")
        return
    scheme, _, offered = headers.get("authorization", "").partition(" ")
    if not _same(offered.strip(), token) or scheme.lower() != "bearer":
        raise Unauthorized("Send `Authorization: Bearer` with the content of $ROOST_HOME/token.")


def browser_token(token: str) -> str:
    """What the workbench's link and cookie hold. A new token signs every browser out."""
    return hmac.new(token.encode(), b"workbench", "sha256").hexdigest()


def grant_cookie(headers: Mapping[str, str], offered: str, token: str) -> str:
    """The `Set-Cookie` value for a browser that came by the link."""
    if not _same(offered, browser_token(token)):
        raise Unauthorized("This link is not valid, or no longer.")
    return f"{_cookie_name(headers)}={offered}; HttpOnly; SameSite=Strict; Path=/; Max-Age={_COOKIE_SECONDS}"


def _cookie_name(headers: Mapping[str, str]) -> str:
    """All ports share one jar, and two homes must not overwrite each other's cookie."""
    port = headers["host"].rpartition(":")[2]
    return f"roost_{port if port.isdecimal() else 80}"


def _cookie(headers: Mapping[str, str]) -> str:
    return cookie_parser(headers.get("cookie", "")).get(_cookie_name(headers), "")


def _same(offered: str, secret: str) -> bool:
    return hmac.compare_digest(offered.encode(), secret.encode())
