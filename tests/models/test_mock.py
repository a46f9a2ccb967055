import pytest

from roost.core.model import Request
from roost.models.mock import LABEL, Mock, plan_for
from roost.protocol.messages import ToolResult, ToolSpec, UserMessage


@pytest.mark.parametrize(
    ("prompt", "plan"),
    [
        ("list the files here", [("list_files", {})]),
        ("Show me the files in src.", [("list_files", {"path": "src"})]),
        ("what is in this folder?", [("list_files", {})]),
        ("Read the file docs/a.md, please", [("read_file", {"path": "docs/a.md"})]),
        ("read Makefile", [("read_file", {"path": "Makefile"})]),
        ("what's in 'my notes.txt'?", [("read_file", {"path": "my notes.txt"})]),
        ("run `echo this and that` now", [("bash", {"command": "echo this and that"})]),
        ("run ls -a then search for a.b", [("bash", {"command": "ls -a"}), ("grep", {"pattern": r"a\.b"})]),
        ("hello\nrun `piped text`", []),
        ("", []),
    ],
)
def test_the_calls_that_a_prompt_names(prompt, plan):
    assert plan_for(prompt) == plan


async def reply_to(messages):
    request = Request("", messages, (ToolSpec("bash", "", {}),))
    return [chunk async for chunk in Mock().stream(request)][-1].message


async def test_it_calls_in_order_and_reports_the_results():
    messages = [UserMessage("read a.txt then run `pwd`")]
    for tool in ("read_file", "bash"):
        messages.append(UserMessage("run `reminder`", from_harness=True))
        reply = await reply_to(messages)
        assert reply.calls[0].name == tool
        messages += [reply, ToolResult(reply.calls[0].id, tool, f"from {tool}")]
    text = (await reply_to(messages)).text
    assert text.startswith(LABEL)
    assert "from read_file" in text
    assert "from bash" in text


async def test_it_stops_at_a_failure():
    prompt = UserMessage("run `a` then run `b`")
    first = await reply_to([prompt])
    last = await reply_to([prompt, first, ToolResult.failure(first.calls[0], "permission", "refused")])
    assert not last.calls
    assert "bash failed" in last.text


async def test_anything_else_gets_its_phrases():
    assert "read FILE" in (await reply_to([UserMessage("write a poem")])).text
