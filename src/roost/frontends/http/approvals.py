"""`POST /approval`: the answer to a question that a stream or the workbench has shown."""

from msgspec import Struct

from roost.core.route import Request, Route
from roost.protocol.messages import Json
from roost.store import inbox


class Approval(Struct):
    request_id: str
    decision: str  # allow, always_allow, deny, or the id of a choice
    note: str = ""


async def answer(request: Request[Approval]) -> Json:
    """Answer a question. Only the first answer counts."""
    store, body = request.host.store, request.body
    given = inbox.answer(store, inbox.find(store, body.request_id), body.decision, body.note)
    return {"ok": True, "choice": given.choice}


ROUTES = (Route("POST", "/approval", answer, Approval),)
