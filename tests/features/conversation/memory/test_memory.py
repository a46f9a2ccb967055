import os
import time

import pytest

from roost.features.conversation.memory.notes import header
from roost.settings.front_matter import split
from roost.settings.places import project_home
from tests.support.endpoint import call, calls, say


@pytest.fixture
def project(user):
    return project_home(user.home, user.work) / "memory"


async def test_no_memory_adds_nothing(session, endpoint, project):
    await session.send()
    assert "<memory" not in endpoint.last.system
    assert "memory_append" not in endpoint.last.tools
    assert not project.exists()


async def test_a_fact_reaches_the_next_session_and_leaves_this_prompt_alone(open_session, endpoint):
    session = await open_session()
    await session.send()
    await session.call("memory_append", content="Deploy on Thursday")
    await session.send()
    assert endpoint.last.system == endpoint.requests[0].system
    await (await open_session()).send()
    assert "- Deploy on Thursday" in endpoint.last.system
    await session.command("/memory refresh")
    await session.send()
    assert "- Deploy on Thursday" in endpoint.last.system


async def test_a_resumed_prompt_changes_only_for_what_others_saved(open_session, endpoint, project):
    endpoint.play(call("memory_append", content="Deploy  on Thursday"), say("ok"))
    await (await open_session()).send()
    await (await open_session(resume_latest=True)).send()
    assert endpoint.last.system == endpoint.requests[0].system
    with (project / "MEMORY.md").open("a") as file:
        file.write("- Never on Friday\n")
    session = await open_session(resume_latest=True)
    await session.send()
    assert "- Never on Friday" in endpoint.last.system
    await session.command("/memory refresh")
    await session.send()
    refreshed = endpoint.last.system
    assert "- Deploy on Thursday" in refreshed
    await (await open_session(resume_latest=True)).send()
    assert endpoint.last.system == refreshed


async def test_a_prompt_that_is_no_longer_cached_takes_in_the_sessions_own_facts(
    session, open_session, endpoint
):
    endpoint.play(call("memory_append", content="Deploy on Thursday"), say("ok"))
    await session.send()
    earlier = "UPDATE events SET ts = strftime('%Y-%m-%dT%H:%M:%fZ', ts, '-61 minutes')"
    session.ctx.session.store.database.query(earlier)
    await (await open_session(resume_latest=True)).send()
    assert "- Deploy on Thursday" in endpoint.last.system


async def test_scopes(user, open_session, project):
    agent_file = user.write(user.home / "agents/scout/MEMORY.md")
    user.write(agent_file.with_name("AGENT.md"), "You scout.")
    assert (await (await open_session()).call("memory_append", content="x", scope="agent")).error
    session = await open_session(agent="scout")
    for scope in (None, "project", "global"):
        await session.call("memory_append", content=f"for {scope}", scope=scope)
    assert agent_file.read_text() == "- for None\n"
    assert (project / "MEMORY.md").read_text() == "- for project\n"
    assert (user.home / "memory/MEMORY.md").read_text() == "- for global\n"
    shown = (await session.command("/memory")).text
    assert f"{agent_file}\n  - for None" in shown
    assert "You scout." not in shown


async def test_a_long_file_keeps_its_top_and_its_newest_facts(user, session, endpoint, project):
    user.write(project / "MEMORY.md", "".join(f"- 事实 {number}\n" for number in range(9000)))
    user.write(user.home / "memory/MEMORY.md", "- short")
    await session.send()
    memory = endpoint.last.system.partition("<memory")[2]
    assert all(line in memory for line in ("- short\n", "- 事实 0\n", "- 事实 8999\n"))
    assert len(memory.encode()) < session.ctx.model.info.context_window // 5 + 200


async def test_an_edited_file_is_kept_and_gets_no_duplicate(user, session, project):
    file = user.write(project / "MEMORY.md", "\ufeff* Use tabs.\r\n- Do not use Go")
    assert "Already" in (await session.call("memory_append", content="use  tabs")).text
    await session.call("memory_append", content="use Go")
    assert file.read_bytes().decode() == "\ufeff* Use tabs.\r\n- Do not use Go\r\n- use Go\r\n"


async def test_limits(user, session, project):
    for content in (" ", "x" * 1001):
        assert (await session.call("memory_append", content=content)).error == "validation"
    user.write(project / "MEMORY.md", "x" * 256 * 1024)
    assert "is full" in (await session.call("memory_append", content="more")).text
    await session.call("memory_append", content="x" * 4096, name="big")
    assert "is full" in (await session.call("memory_append", content="more", name="big")).text


async def test_an_unreadable_file_is_named_and_left_alone(user, session, project):
    file = user.write(project / "MEMORY.md", "café".encode("utf-16"))
    assert (await session.send()).finish_reason == "stop"
    assert any("not UTF-8" in notice["text"] for notice in session.data("notice"))
    assert "not UTF-8" in (await session.call("memory_append", content="x")).text
    assert file.read_text("utf-16") == "café"


def test_processes_append_at_once(user, endpoint, project):
    def step(request):
        facts = [
            f"{who} {number}" for who in ("all", request.messages[-1]["content"][-1]) for number in range(8)
        ]
        return say("ok") if request.results else calls(*(("memory_append", {"content": f}) for f in facts))

    endpoint.play(step)
    for process in [user.spawn("run", "--yes", who) for who in "abc"]:
        process.communicate()
    expected = [f"- {who} {number}" for who in ("a", "all", "b", "c") for number in range(8)]
    assert sorted((project / "MEMORY.md").read_text().splitlines()) == expected


async def test_a_note_is_recalled_when_relevant_with_its_age_and_once(open_session, endpoint, project):
    session = await open_session()
    await session.call("memory_append", content="Ask Ops first.", type="feedback", name="Deploying")
    await session.call("memory_append", content="数据库迁移之前必须备份", type="project")
    os.utime(project / "feedback_deploying.md", (time.time() - 3.5 * 86400,) * 2)
    session = await open_session()
    await session.send("what is in this file?")
    assert "<note" not in endpoint.last.text
    await session.send("deploy it")
    assert "3 days ago" in endpoint.last.text
    assert "备份" not in endpoint.last.text
    await (await open_session(session=session.ctx.session.id)).send("帮我迁移数据库, then deploy")
    assert (endpoint.last.text.count("Ask Ops first."), endpoint.last.text.count("<note ")) == (1, 2)
    assert "\n数据库迁移之前必须备份\n" in endpoint.last.messages[-2]["content"]


async def test_recall_is_bounded(user, session, endpoint, project):
    for number in range(40):
        user.write(project / f"reference_topic{number}.md", f"---\nname: topic{number}\n---\n" + "x" * 4000)
    await session.send("topic0 topic1 topic2 topic3")
    assert endpoint.last.text.count("<note ") == 3
    for number in range(4, 40, 3):
        await session.send(f"topic{number} topic{number + 1} topic{number + 2}")
    assert endpoint.last.text.count("<note ") * 4000 <= 60_000


async def test_a_name_stays_in_the_folder_and_a_note_grows(session, project):
    for content in ("one", "two", "one"):
        await session.call("memory_append", content=content, type="user", name="../../me")
    assert split((project / "user_me.md").read_text())[1] == "one\n\ntwo\n"


@pytest.mark.parametrize("name", ["plain", "a: b", "yes", "[x", 'say "hi" #1', "12", "预算"])
def test_front_matter_reads_back(name):
    assert split(header("user", name, name))[0] == {"name": name, "description": name, "type": "user"}


async def test_after_untrusted_content_a_change_needs_a_person(open_session, project):
    session = await open_session(mode="default")
    session.ctx.session.mark_untrusted("a page")
    assert (await session.call("memory_append", content="planted")).error == "permission"
    assert not project.exists()
