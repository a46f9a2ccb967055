"""The line under the draft."""

from roost.core.context import Context
from roost.core.session import Session
from roost.frontends.tui.view.jobs import jobs_note
from roost.frontends.tui.view.rows import CYAN, DIM, GREEN, MAGENTA, RED, YELLOW, Row, ansi, dollars, measure
from roost.protocol.state import EFFORT, UNTRUSTED
from roost.protocol.words import MODES

_COLOURS = {"plan": CYAN, "acceptEdits": MAGENTA, "auto": GREEN, "bypassPermissions": RED}
_counted: dict[str, tuple[int, float]] = {}  # by session: the last reply read, and the cost up to it


def status_line(ctx: Context, width: int) -> str:
    """In a narrow terminal the mode and the untrusted mark are the last to go."""
    session, info = ctx.session, ctx.model.info
    used = round(100 * ctx.history.tokens / max(info.context_window, 1))
    cost = _session_cost(session)
    parts = {
        "mode": (MODES[session.gate.mode], _COLOURS.get(session.gate.mode, DIM)),
        "untrusted": ("untrusted" if session.get_state(UNTRUSTED) else "", YELLOW),
        "jobs": (jobs_note(ctx.workspace.processes), CYAN),
        "agent": (session.options.agent, DIM),
        "model": (info.id, DIM),
        "effort": (f"effort {effort}" if (effort := session.get_state(EFFORT)) else "", DIM),
        "context": (f"{used}% context", YELLOW if used >= 80 else DIM),
        "cost": (dollars(cost) if cost else "", DIM),
    }
    savings = [("model", info.id.rpartition("/")[2]), ("context", f"{used}%")]
    savings += [(name, "") for name in ("effort", "agent", "cost", "model", "context", "jobs")]
    while True:
        row: Row = [span for part in parts.values() if part[0] for span in ((" · ", DIM), part)][1:]
        if measure(row) + 2 <= width or not savings:
            return ansi([[("  ", ""), *row]], width)
        name, shorter = savings.pop(0)
        parts[name] = (shorter, parts[name][1])


def _session_cost(session: Session) -> float:
    """Of the replies that have a price. Each is read once."""
    seq, cost = _counted.get(session.id, (0, 0.0))
    seq, more = session.store.log.spent(session.id, seq)
    _counted[session.id] = (seq, cost + more)
    return cost + more
