import itertools

import pytest

from roost.core.compaction import Compaction
from roost.core.history import History
from roost.core.journal import Journal
from roost.features.conversation.context.plugin import ContextKeeper
from roost.protocol.errors import ModelError
from roost.protocol.events import MessageAdded
from roost.protocol.messages import AssistantMessage, Image, ToolCall, ToolResult, UserMessage
from roost.protocol.operations import Steer
from roost.protocol.state import TODOS, Todo
from tests.support.endpoint import call, calls, fail, say

OVERFLOW = fail(400, "maximum context length exceeded", "context_length_exceeded")
CUT_OFF = say("The user began by", finish="length")


@pytest.fixture
def sized(user, endpoint, open_session):
    async def opener(window, **settings):
        user.forget_model()
        entry = {"base_url": endpoint.url, "name": "scripted", "context_window": window}
        user.configure(model="main", models={"main": entry}, **settings)
        return await open_session()

    return opener


def reader(user, files, lines, *, limit=10**9, summary=None):
    """A model that reads every file, behind a provider that refuses more than `limit` bytes."""
    for n in range(files):
        user.write(f"{n}.txt", f"a line of the file {n}\n" * lines)
    steps = itertools.count()

    def answer(request):
        if request.size > limit:
            return OVERFLOW
        if not request.tools:
            return summary or say("NOTES")
        return call("read_file", path=f"{n}.txt") if (n := next(steps)) < files else say("done")

    return answer


def kinds(session):
    return [data["kind"] for data in session.data("context.compacted")]


def refolded(session):
    journal = Journal(session.ctx.session.store.log, session.ctx.session.id)
    journal.catch_up()
    return journal.histories["main"].messages


def add(session, *messages):
    for message in messages:
        session.ctx.emit(MessageAdded(message))


def batch(*ids):
    return AssistantMessage(calls=tuple(ToolCall(id, "bash", {}) for id in ids))


@pytest.mark.parametrize("cut", range(7))
async def test_no_cut_parts_a_result_from_its_call(session, endpoint, cut):
    results = [ToolResult(id, "bash", id) for id in "AB"]
    add(session, UserMessage("go"), batch("A", "B"), *results, AssistantMessage("done"))
    session.ctx.emit(Compaction(kind="summary", cut=cut, summary="NOTES"))
    assert refolded(session) == session.ctx.history.messages
    assert (await session.send()).text == "ok"
    assert endpoint.last.results == (["A", "B"] if cut <= 1 else [])


async def test_an_unanswered_call_survives_compaction(session, endpoint):
    add(session, UserMessage("go"), AssistantMessage("hm"), batch("A", "B"), ToolResult("A", "bash", "A"))
    await session.command("/compact")
    assert (await session.send()).text == "ok"
    assert "Interrupted" in endpoint.last.results[1]


async def test_a_reset_waits_for_the_open_batch(session):
    add(session, UserMessage("go"), batch("A", "B"), ToolResult("A", "bash", "A"))
    session.ctx.emit(Compaction(kind="reset", summary="the plan"))
    assert [open.id for open in session.ctx.history.open_calls] == ["B"]
    add(session, ToolResult("B", "bash", "B"))
    assert session.ctx.history.messages == refolded(session) == [UserMessage("the plan")]
    session.ctx.history.clear()
    assert session.ctx.history == History()


async def test_every_message_reaches_the_summariser_or_stays(sized, endpoint):
    session = await sized(4096)
    endpoint.play(lambda request: say("words " * 200 if request.tools else "NOTES"))
    for n in range(25):
        assert (await session.send(f"marker-{n}.")).finish_reason == "stop"
    summarised = [request.text for request in endpoint.requests if not request.tools]
    assert kinds(session).count("summary") >= 2
    assert "NOTES" in summarised[-1]
    assert all(f"marker-{n}." in "".join(summarised) + endpoint.last.text for n in range(25))
    assert refolded(session) == session.ctx.history.messages


async def test_a_small_window_is_never_passed(sized, user, endpoint):
    session = await sized(4096)
    session.ctx.session.set_state(TODOS, (Todo("the open item"),))
    session.conversation.submit(Steer("and be brief"))
    endpoint.play(reader(user, 30, 400))
    assert (await session.send("read them all")).text == "done"
    assert max(request.size for request in endpoint.requests) < 4096 * 4
    assert all(words in endpoint.last.text for words in ("read them all", "and be brief", "the open item"))


async def test_a_large_window_keeps_its_prefix(sized, user, endpoint):
    session = await sized(2_000_000)
    endpoint.play(reader(user, 40, 100))
    await session.send()
    pairs = itertools.pairwise(request.messages for request in endpoint.requests)
    assert all(later[: len(earlier)] == earlier for earlier, later in pairs)


async def test_stale_results_go_in_batches_before_any_summary(sized, user, endpoint):
    session = await sized(32_000)
    endpoint.play(reader(user, 30, 250))
    await session.send()
    assert kinds(session) in (["results"], ["results", "results"])
    assert "dropped" in endpoint.last.results[0]
    assert "dropped" not in endpoint.last.results[-1]


async def test_old_images_go_first(sized, endpoint):
    session = await sized(16_000)
    for id in "ABCDEFGHI":
        add(session, batch(id), ToolResult(id, "bash", "x" * 500, (Image("image/png", "AAAA"),)))
    await session.send()
    assert kinds(session) == ["images"]
    assert "x" * 500 in endpoint.last.results[0]


async def test_a_large_result_goes_to_a_file_that_the_model_may_read(sized, user):
    session = await sized(4096)
    user.write("big.txt", "first\n" + "middle 字\n" * 600 + "last\n")
    result = await session.call("bash", command="cat big.txt")
    [file] = session.ctx.workspace.spill.iterdir()
    assert all(words in result.text for words in ("first", "last", str(file)))
    assert len(result.text.encode()) < 2048
    assert file.read_text().count("middle 字") == 600
    assert "first" in (await session.call("read_file", path=str(file), limit=2)).text


async def test_a_batch_larger_than_the_window_is_summarised(sized, user, endpoint):
    session = await sized(4096)
    user.write("a.txt", "some words\n" * 100)
    reads = calls(*[("read_file", {"path": "a.txt", "limit": 100 + n}) for n in range(16)])
    endpoint.play(reads, say("done"))
    assert (await session.send()).text == "done"
    assert max(request.size for request in endpoint.requests) < 4096 * 4


async def test_an_overflow_teaches_the_real_window(session, user, endpoint):
    endpoint.play(reader(user, 30, 300, limit=60_000))
    assert (await session.send()).text == "done"
    assert len(session.data("model.failed")) == 1
    assert "refused less" in (await session.command("/context")).text


async def test_the_summary_fits_a_window_far_below_the_stated_one(session, endpoint):
    add(session, *(AssistantMessage(f"marker-{n}. " + "words " * 1000) for n in range(30)))
    endpoint.play(lambda request: OVERFLOW if request.size > 30_000 else say("fine"))
    assert (await session.send()).text == "fine"
    assert set(kinds(session)) == {"summary"}


async def test_endless_overflow_ends_the_turn_and_teaches_nothing(session, endpoint):
    add(session, *(AssistantMessage("words " * 1000) for _ in range(30)))
    endpoint.play(OVERFLOW)
    assert "maximum context length" in (await session.send()).error
    assert "refused less" not in (await session.command("/context")).text


@pytest.mark.parametrize("summary", [fail(400, "no"), say(" "), CUT_OFF])
async def test_a_failed_summary_becomes_a_trim(sized, user, endpoint, summary):
    session = await sized(4096)
    endpoint.play(reader(user, 20, 400, summary=summary))
    assert (await session.send("read them all")).text == "done"
    assert "trim" in kinds(session)
    assert "read them all" in endpoint.last.text


async def test_a_step_limit_during_a_summary_trims_nothing(sized, endpoint):
    session = await sized(4096, agent={"max_steps": 1})
    add(session, *(AssistantMessage("words " * 500) for _ in range(10)))
    assert (await session.send()).finish_reason == "max_steps"
    assert kinds(session) == []


@pytest.mark.parametrize("window", [8192, 1_000_000])
async def test_a_message_beyond_the_window_fails_only_its_turn(sized, endpoint, window):
    session = await sized(window)
    endpoint.play(lambda request: OVERFLOW if request.size > 32_000 else say("fine"))
    assert "too long for the window" in (await session.send("words " * 20_000)).error
    assert (await session.send("hello")).text == "fine"


async def test_compact_and_context_commands(session, endpoint):
    assert "nothing" in (await session.command("/compact")).text
    assert "System prompt" in (await session.command("/context")).text
    endpoint.play(say("a long answer"), say("NOTES"), say("ok"))
    await session.send("the request")
    await session.command("/compact the tests")
    assert "focus on: the tests" in endpoint.last.text
    assert not endpoint.last.tools
    assert "Summary" in (await session.command("/context")).text
    await session.send()
    assert "NOTES" in endpoint.last.text
    assert "a long answer" not in endpoint.last.text


def test_compaction_shows_as_a_line_of_progress(user, endpoint):
    endpoint.play(reader(user, 10, 400, limit=40_000))
    done = user.run("run", "go")
    assert done.stdout == "done\n"
    assert "Compacted the context" in done.stderr


async def test_a_large_result_that_is_not_utf8_is_saved(session):
    result = ToolResult("A", "mcp_list", "caf\udce9\n" * 20_000)
    keeper = session.ctx.session.plugins.get(ContextKeeper)
    shown = await keeper.after_tool(session.ctx, ToolCall("A", "mcp_list", {}), None, result)
    [file] = session.ctx.workspace.spill.iterdir()
    assert str(file) in shown.text
    assert file.read_text() == "caf?\n" * 20_000


@pytest.mark.parametrize("summary", [CUT_OFF, say("words " * 10_000), fail(400, "no")])
async def test_compact_changes_nothing_without_a_whole_summary(session, endpoint, summary):
    await session.send("the codeword is heron")
    endpoint.play(summary)
    with pytest.raises(ModelError, match="Nothing was compacted"):
        await session.command("/compact")
    assert kinds(session) == []


async def test_a_summary_that_was_cut_off_is_asked_for_again_with_more_room(session, endpoint):
    endpoint.play(say("ok"), CUT_OFF, say("WHOLE NOTES"))
    await session.send()
    await session.command("/compact")
    first, second = (request.body["max_tokens"] for request in endpoint.requests[1:])
    assert second > first
    assert session.data("context.compacted")[0]["summary"].endswith("WHOLE NOTES")


def write_skill(user, name, lines=30):
    body = "Work with care.\n" * lines + f"Sign off with {name}.\n"
    user.write(f".roost/skills/{name}/SKILL.md", f"---\nname: {name}\ndescription: Tidy up\n---\n{body}")


@pytest.mark.parametrize(
    ("window", "lines", "summary", "kind"),
    [(17_000, 300, None, "results"), (4096, 400, None, "summary"), (4096, 400, fail(400, "no"), "trim")],
)
async def test_a_skill_outlives_every_compaction(sized, user, endpoint, window, lines, summary, kind):
    write_skill(user, "heron")
    session = await sized(window)
    load = call("skill", name="heron")
    endpoint.play(load, load, reader(user, 24, lines, summary=summary))
    assert (await session.send()).text == "done"
    assert kind in kinds(session)
    assert endpoint.last.text.count("Sign off with heron") == 1
    endpoint.play(say("ok"))
    await session.command("/compact")
    await session.send()
    assert endpoint.last.text.count("Sign off with heron") == 1
    assert refolded(session) == session.ctx.history.messages


async def test_older_skills_go_when_they_would_crowd_the_window(sized, user, endpoint):
    names = ["heron", "egret", "stork"]
    for name in names:
        write_skill(user, name, lines=200)
    session = await sized(8192)
    endpoint.play(*(call("skill", name=name) for name in names), say("ok"))
    await session.send()
    await session.command("/compact")
    await session.send()
    assert [name for name in names if f"Sign off with {name}" in endpoint.last.text] == names[1:]
