"""A tool, a plugin and an approval callback."""

import asyncio

from roost import Agent, Approval, Event, Registrar, plugin, tool


@tool(asks=True)
def refund(order_id: int) -> dict[str, int]:
    """Refund an order."""
    return {"refunded": order_id}


@plugin
def audit(registrar: Registrar) -> None:
    @registrar.on("tool.completed")
    def note(event: Event) -> None:
        print("ran", event.data["tool"])


def approve(asked: Approval) -> bool:
    return asked.args == {"order_id": 7}


result = asyncio.run(Agent(tools=[refund], plugins=[audit], approve=approve).run("Refund order 7."))
print(result.text)
