"""Prints a reply as it is written, and names each tool as it starts."""

import asyncio

from roost import Agent


async def main() -> None:
    async with Agent(mode="dontAsk") as agent:
        async for event in agent.stream("What is in this folder?"):
            if event.type == "text.delta":
                print(event.data["text"], end="", flush=True)
            elif event.type == "tool.started":
                print(f"[{event.data['tool']}]")
    print()


asyncio.run(main())
