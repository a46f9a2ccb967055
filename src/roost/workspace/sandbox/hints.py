"""Tells the model when the sandbox may explain what a command printed."""

import re

from roost.system import MACOS

# Not compiled here: few commands need them.
_BLOCKED = (
    r"(?i)read-only file system|permission denied|operation not permitted|resource busy|\bbwrap:|sandbox"
    r"|\bE(ROFS|ACCES|PERM|BUSY|NOTFOUND|AI_AGAIN|NETUNREACH|CONNREFUSED)\b|no new privileges|sudo:"
)
_CUT_OFF = (
    r"(?i)network is unreachable|resolve (host|proxy)|name resolution|name or service not known|dns error"
    r"|connection refused|(not|n't|to) connect|fetch failed|no matching distribution|dial (tcp|udp|unix)"
    r"|(/tmp/|/run/|/\.)\S*: (no such file|is a directory)"
)
_SURVEYS = re.compile(r"(^|[\s;&|(`/])(ps|pgrep|pkill|pidof|kill|killall|top|lsof|fuser|ss|netstat)(\s|;|$)")
_OUTSIDE = "If that is the cause, ask to run it outside with unsandboxed=true."
_SERVERS = "not even loopback" if MACOS else "except to servers started in the sandbox"
FULL = (
    f"[Sandboxed: no network, {_SERVERS}; a private /tmp; writes only in the "
    f"workspace, not to .git or agent settings; secrets hidden. {_OUTSIDE}]"
)
_SECRETS = f"[Sandboxed: denied files are hidden and sudo does not work. {_OUTSIDE}]"
_ALONE = "[Sandboxed: it sees only its own processes. Use job_list, job_stop or unsandboxed=true.]"

ROOM = len(FULL) + 1


def hint(full: bool, command: str, output: str, ok: bool) -> str:
    if full and _SURVEYS.search(command):
        return _ALONE
    # A pipe into `tail` hides the exit code, so the plainest signs count after a success too.
    plain = re.search(r"Read-only file system|Network is unreachable|in name resolution", output)
    if full and (plain or (not ok and (re.search(_BLOCKED, output) or re.search(_CUT_OFF, output)))):
        return FULL
    return _SECRETS if not ok and re.search(_BLOCKED, output) else ""
