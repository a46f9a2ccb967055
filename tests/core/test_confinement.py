"""Commands in a real sandbox."""

import asyncio
import os
import shlex
import socket
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import msgspec
import psutil
import pytest

from roost.policy.paths import PathPolicy
from roost.protocol.errors import ToolError
from roost.tools.shell import plugin
from roost.tools.shell.bash import Bash
from roost.workspace import process_tree
from roost.workspace.sandbox import survey

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs bubblewrap")

# The sandbox has a /tmp of its own, so it cannot see the virtual environment of a clone there.
PYTHON = shlex.quote(os.path.realpath(sys.executable))
DENY = {"permissions": {"deny": ["read_file(.env)", "read_file(conf/private.txt)"]}}


async def run(session, command, level="full", **arguments):
    try:
        return await Bash(command, **arguments).run(msgspec.structs.replace(session.ctx, confinement=level))
    except ToolError as error:
        return f"failed: {error}"


@pytest.fixture
def outside():
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        yield Path(folder)


async def test_it_writes_only_in_the_workspace(session, outside):
    text = await run(session, f"touch inside {outside}/file")
    assert "Read-only" in text and "unsandboxed=true" in text
    assert os.listdir(session.root) == ["inside"] and not os.listdir(outside)


async def test_an_ordinary_result_does_not_mention_the_sandbox(session):
    assert await run(session, "echo hi") == "hi\n"
    assert await run(session, "exit 3") == "failed: [Exit code 3.]"


async def test_the_temporary_folder_is_private_and_lasts_for_the_session(session):
    name = (await run(session, "mktemp")).strip()
    assert not os.path.exists(name)
    assert await run(session, f"test -f {name} && echo kept") == "kept\n"
    folder = session.ctx.workspace.processes.scratch.folder
    await session.ctx.workspace.processes.close()
    assert not folder.exists()


async def test_only_its_own_servers_answer(session):
    own = "import socket as s; a = s.create_server(('127.0.0.1', 0)); s.create_connection(a.getsockname())"
    assert await run(session, f'{PYTHON} -c "{own}"') == "(no output)"
    with socket.create_server(("127.0.0.1", 0)) as server:
        connect = f": > /dev/tcp/127.0.0.1/{server.getsockname()[1]}"
        assert "unsandboxed=true" in await run(session, connect)
        assert await run(session, connect, "secrets") == "(no output)"


async def test_the_users_sockets_are_hidden(session, outside):
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(str(outside / "agent"))
        server.listen()
        connect = f"{PYTHON} -c \"import socket as s; s.socket(s.AF_UNIX).connect('{outside}/agent')\""
        assert (await run(session, connect)).startswith("failed")
        assert await run(session, connect, "secrets") == "(no output)"


async def test_a_denied_file_is_not_readable_through_an_allowed_command(open_session, user):
    user.write(".env", "KEY=dummy-value\n")
    user.write("notes.txt", "KEY=public\n")
    rules = DENY["permissions"] | {"allow": ["bash(grep:*)"]}
    session = await open_session("default", {"permissions": rules})
    assert "dummy-value" not in (await session.call("bash", command="grep . .env")).text
    found = (await session.call("bash", command="grep -r KEY .")).text
    assert "public" in found and "dummy-value" not in found


async def test_a_denied_file_stays_under_its_rule(open_session, user):
    user.write("conf/private.txt", "dummy-value")
    session = await open_session(settings=DENY)
    assert "busy" in await run(session, "mv conf other")
    assert "dummy-value" not in await run(session, "ln conf/private.txt copy; grep -r . .")


@pytest.mark.parametrize("level", ["full", "secrets"])
async def test_a_denied_name_is_hidden_at_any_depth(open_session, user, level):
    user.write("a/b/salaries.csv", "dummy-value")
    session = await open_session(settings={"permissions": {"deny": ["read_file(salaries.csv)"]}})
    assert "Hidden by" in await run(session, "cat a/b/salaries.csv", level)


async def test_a_workspace_inside_the_home_is_usable(open_session, user):
    user.write(user.home / "beside.txt", "dummy-value")
    user.work = user.write(user.home / "workspaces/one/own.txt", "mine").parent
    assert await run(await open_session(), "cat own.txt; touch new; ls ../..") == "mineworkspaces\n"


async def test_sensitive_files_and_the_home_are_hidden(session, user):
    user.write("deep/er/.env", "dummy-value")
    user.write(user.home / "credentials.yaml", "KEY: dummy-value", mode=0o600)
    assert "dummy-value" not in await run(session, f"cat deep/er/.env {user.home}/credentials.yaml")
    assert "dummy-value" not in await run(session, f"cat {user.home}/credentials.yaml", "secrets")


async def test_spilled_output_can_be_read(session):
    await run(session, "seq 100000")
    assert await run(session, f"grep -hx 54321 {session.ctx.workspace.spill}/*") == "54321\n"


@pytest.mark.parametrize("level", ["full", "secrets"])
async def test_roosts_variables_are_out_of_sight(session, level):
    assert (await run(session, f"cat /proc/{os.getpid()}/environ", level)).startswith("failed")


async def test_secret_variables_are_dropped(open_session, user):
    user.env |= {"SOME_TOKEN": "dummy-value", "DB": "pg://me:dummy-value@db", "PLAIN": "kept-value"}
    text = await run(await open_session(), "env; cat /proc/1/environ")
    assert "kept-value" in text and "dummy-value" not in text


async def test_missing_agent_files_cannot_be_made_and_nothing_is_left(session):
    await run(session, "rmdir .roost .git .mcp.json; mkdir -p .roost .git/hooks; touch .roost/config.yaml")
    await run(session, "echo {} > .mcp.json")
    assert os.listdir(session.root) == []


async def test_one_session_does_not_remove_anothers_placeholders(open_session):
    first, second = await open_session(), await open_session()
    await run(first, "until [ -e go ]; do sleep 0.02; done; mkdir -p .roost/x", background=True)
    await run(second, "touch go")
    assert "Read-only" in await first.ctx.workspace.processes.job(1).read(10)
    assert os.listdir(first.root) == ["go"]


async def test_git_reads_a_tree_with_a_hidden_file_and_never_records_the_stand_in(open_session, user):
    user.write(".env", "KEY=dummy-value\n")
    setup = "git init -q && git add . && git -c user.name=a -c user.email=a@example.com commit -qm first"
    subprocess.run(setup, shell=True, cwd=user.work, check=True)
    session = await open_session(settings=DENY)
    assert await run(session, "git status >/dev/null && git diff >/dev/null") == "(no output)"
    assert "Read-only" in await run(session, "touch .git/hooks/pre-commit")
    assert (await run(session, "git add -A", "secrets")).startswith("failed")
    assert await run(session, "git status --short", "none") == "(no output)"


def sleepers(seconds):
    return [p for p in psutil.process_iter(["cmdline"]) if p.info["cmdline"] == ["sleep", seconds]]


async def test_a_timeout_ends_everything(session):
    assert "Timed out" in await run(session, "setsid env -i sleep 6101 & sleep 6101", timeout=0.3)
    assert not sleepers("6101") and os.listdir(session.root) == []


async def test_cancelling_ends_everything(session):
    call = asyncio.create_task(run(session, "sleep 6102"))
    while not sleepers("6102") and not call.done():
        await asyncio.sleep(0.01)
    call.cancel()
    await asyncio.wait([call])
    assert call.cancelled() and not sleepers("6102")


async def test_what_is_left_running_becomes_a_job(session):
    assert "Left running as job 1" in await run(session, "sleep 6103 >/dev/null 2>&1 &")
    assert "only its own processes" in await run(session, "pgrep sleep")
    assert sleepers("6103")
    await session.call("job_stop", id=1)
    assert not sleepers("6103") and os.listdir(session.root) == []


async def test_a_tree_too_large_to_check_runs_nothing(session, user, monkeypatch):
    user.write("a", "")
    monkeypatch.setattr(survey, "MAX_ENTRIES", 0)
    assert "smaller folder" in await run(session, "touch made")
    assert os.listdir(session.root) == ["a"]


@pytest.fixture
def listed(monkeypatch):
    """The folders that surveys list. A folder counts as settled after 20 ms, on any file system."""
    folders, list_one = [], survey.Survey._list
    monkeypatch.setattr(survey, "_SETTLED_NS", 20_000_000)
    monkeypatch.setattr(survey, "doubtful_mounts", tuple)
    monkeypatch.setattr(survey.Survey, "_list", lambda *given: folders.append(given[2]) or list_one(*given))
    return folders


async def test_what_appears_between_two_commands_is_guarded(open_session, user, listed):
    for name in ("a/b/plain", "c/plain", "d/plain", "same/plain", "target"):
        user.write(name, "hush")
    (user.work / "d/link.pem").symlink_to("../later")
    session = await open_session(settings={"permissions": {"deny": ["read_file(*.db)"]}})
    await asyncio.sleep(0.05)
    assert await run(session, "cat a/b/plain") == "hush"
    before = os.stat(user.work / "a/b")
    for name in ("a/b/.env", "a/b/new/x.db", "c/.git/config", "later"):
        user.write(name, "hush")
    os.utime(user.work / "a/b", ns=(before.st_atime_ns, before.st_mtime_ns))
    listed.clear()
    assert "hush" not in await run(session, "cat a/b/.env a/b/new/x.db d/link.pem")
    assert "Read-only" in await run(session, "echo x > c/.git/config")
    assert str(user.work / "same") not in listed


async def test_a_folder_whose_time_proves_nothing_is_listed_each_time(session, user, listed, monkeypatch):
    for name in ("shared/in/a", "local/a"):
        user.write(name, "")
    monkeypatch.setattr(survey, "doubtful_mounts", lambda: (f"{user.work}/shared/",))
    await asyncio.sleep(0.05)
    for _ in range(2):
        await run(session, "true")
    assert [listed.count(str(user.work / name)) for name in ("shared/in", "local")] == [2, 1]
    monkeypatch.setattr(survey, "_SETTLED_NS", 3600 * 10**9)
    user.write("local/b", "")
    for _ in range(2):
        await run(session, "true")
    assert listed.count(str(user.work / "local")) == 3


async def test_a_read_only_folder_still_hides_and_guards_what_it_holds(open_session, user):
    for name in ("docs/in/plain", "docs/in/x.db", "docs/in/.env", "target"):
        user.write(name, "hush")
    (user.work / "docs/in/link").symlink_to("../../target")
    session = await open_session(settings={"permissions": {"deny": ["edit_file(docs/*)", "read_file(*.db)"]}})
    assert "hush" not in await run(session, "cat docs/in/x.db docs/in/.env")
    for name in ("docs/in/plain", "target"):
        assert "Read-only" in await run(session, f"echo x > {name}")


async def test_a_sandbox_that_has_ended_needs_no_search_of_all_processes(session, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(process_tree, "members", None)
        assert await run(session, "echo done") == "done\n"
    assert "Left running" in await run(session, "exec >/dev/null 2>&1; setsid sleep 6104 &")
    await session.ctx.workspace.processes.stop()
    assert not sleepers("6104")


async def test_folders_are_listed_while_the_model_thinks(open_session, user, listed, monkeypatch):
    user.write(".git/HEAD", "")
    session = await open_session("auto")
    monkeypatch.setattr(plugin, "_THINKING_SECONDS", 0)
    await asyncio.sleep(0.05)
    await session.ctx.session.plugins.get(plugin.HeadStart).before_request(session.ctx)
    async with asyncio.timeout(30):
        while str(user.work / ".git") not in listed:
            await asyncio.sleep(0.01)
    await run(session, "true")
    assert listed.count(str(user.work / ".git")) == 1


async def test_looking_ahead_never_brings_back_rules_that_were_replaced(open_session, user, monkeypatch):
    user.write(".git/HEAD", "")
    session, stricter = (await open_session()).ctx.session, (await open_session(settings=DENY)).ctx.session
    session.gate.reconfigure(session.config)
    compiling, replaced, done = threading.Event(), threading.Event(), threading.Event()

    def slowly(*given):
        paths = PathPolicy(*given)
        compiling.set()
        replaced.wait(30)
        return paths

    monkeypatch.setattr("roost.policy.gate.PathPolicy", slowly)
    monkeypatch.setattr("roost.core.confinement.look_ahead", lambda *given: done.set())
    session.plugins.get(plugin.HeadStart)._begin("full")
    assert compiling.wait(30)
    session.gate.reconfigure(stricter.config)
    replaced.set()
    assert done.wait(30)
    assert session.gate.paths.denied(user.work / "conf/private.txt")
