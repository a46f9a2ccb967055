import asyncio
import os
import shlex
import subprocess
import sys
import time

import psutil
import pytest

from roost.protocol.errors import ToolError
from roost.workspace import process_tree
from roost.workspace.processes import Processes

PYTHON = shlex.quote(sys.executable)
# macOS has no setsid program.
SETSID = f"{PYTHON} -Sc 'import os, sys; os.setsid(); os.execvp(sys.argv[1], sys.argv[1:])'"
SLEEPER = "sh -c 'echo $$ > pid; exec sleep 60'"
READY = "until [ -s pid ]; do sleep 0.01; done"


@pytest.fixture
def root(tmp_path):
    (tmp_path / "work").mkdir()
    return tmp_path / "work"


@pytest.fixture
async def processes(root, tmp_path, monkeypatch):
    monkeypatch.setattr(process_tree, "GRACE_SECONDS", 0.3)
    environ = {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "GIT_EDITOR": "sleep 60;"}
    processes = Processes(root, tmp_path / "spill", environ)
    yield processes
    await processes.close()


def run(processes, command, timeout=30, **options):
    return processes.run(command, timeout=timeout, max_output=1000, **options)


def start(processes, command, timeout=None, **options):
    return processes.start(command, timeout=timeout, max_output=1000, **options)


async def until(condition):
    async with asyncio.timeout(20):
        while not condition():
            await asyncio.sleep(0.01)


async def pid_in(file):
    await until(lambda: file.exists() and file.read_text().endswith("\n"))
    return int(file.read_text())


def alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


async def test_both_streams_arrive_in_order_with_the_exit_code(processes, root):
    result = await run(processes, "pwd -P; echo two >&2; printf three; exit 3")
    assert result.text == f"{root.resolve()}\ntwo\nthree\n[Exit code 3.]"
    assert (result.exit_code, result.ok, result.job) == (3, False, None)
    assert await processes.jobs() == []


async def test_death_by_signal_reads_as_in_a_shell(processes):
    assert (await run(processes, "kill -KILL $$")).exit_code == 137


async def test_a_wrapper_goes_in_front_of_the_shell(processes):
    assert (await run(processes, "echo $WRAPPED", wrapper=["env", "WRAPPED=yes"])).output == "yes\n"


@pytest.mark.parametrize(
    "child",
    [
        SLEEPER,
        f"{SLEEPER} >/dev/null 2>&1",
        f"env -i {SLEEPER}",
        f"{SETSID} {SLEEPER}",
        f"{SETSID} {SLEEPER} >/dev/null 2>&1",
        "sh -c 'echo $$ > pid; while :; do echo tick; sleep 0.01; done'",
        "sh -c 'echo $$ > pid; exec yes'",
    ],
    ids=["plain", "redirected", "no-environment", "setsid", "daemon", "printing", "flooding"],
)
async def test_a_background_child_becomes_a_job_that_can_be_stopped(processes, root, child):
    result = await run(processes, f"echo ok; {child} & {READY}")
    assert result.ok and result.output.startswith("ok\n")
    pid = await pid_in(root / "pid")
    (job,) = await processes.jobs()
    assert job.status == "running" and alive(pid)
    await job.stop()
    assert job.status == "stopped" and not alive(pid)


async def test_a_survivor_is_announced_and_its_later_output_is_kept(processes, root):
    result = await run(processes, "(until [ -e go ]; do sleep 0.01; done; echo late) & echo early")
    assert result.text == "early\n[Left running as job 1; see job_output and job_stop.]"
    (root / "go").touch()
    assert await processes.job(result.job).read(wait=20) == "late\n[Job 1: exit code 0]"


async def test_nothing_waits_for_input(processes):
    assert (await run(processes, "cat; echo done")).text == "done\n"
    assert await start(processes, "cat; echo done").read(wait=20) == "done\n[Job 2: exit code 0]"


async def test_git_opens_no_editor(processes):
    commit = "git init -q && git -c user.name=a -c user.email=a@example.com commit --allow-empty"
    assert "empty commit message" in (await run(processes, commit)).output
    assert "empty commit message" in await start(processes, commit).read(wait=20)


async def test_the_shell_leads_a_session_with_no_terminal(processes):
    leads = f"exec {PYTHON} -Sc 'import os; print(os.getsid(0) == os.getpgrp() == os.getpid())'"
    assert (await run(processes, leads)).output == "True\n"
    assert not (await run(processes, ": < /dev/tty")).ok


async def test_half_a_gigabyte_of_output_is_cut_down(processes, tmp_path):
    result = await run(processes, "echo first; head -c 500000000 /dev/zero; echo last", timeout=100)
    assert result.output.startswith("first\n") and result.output.endswith("last\n")
    assert len(result.text) <= 1000 and "[499999" in result.output
    (spilled,) = (tmp_path / "spill").iterdir()
    assert spilled.stat().st_size == 16 * 2**20


async def test_a_flood_leaves_room_for_other_work(processes):
    flood = start(processes, "yes")
    assert (await run(processes, "echo through")).text == "through\n"
    assert flood.running


async def test_a_timeout_kills_and_reaps_a_tree_that_ignores_term(processes, root):
    command = f"echo $$ > shell; trap '' TERM; echo begun; (env -i {SETSID} {SLEEPER}; :) & wait"
    result = await run(processes, command, timeout=1)
    assert result.timed_out and result.text.startswith("begun\n") and "[Timed out after 1 s." in result.text
    assert not alive(await pid_in(root / "pid"))
    assert not psutil.pid_exists(await pid_in(root / "shell"))
    assert await processes.jobs() == []


async def test_a_background_job_may_have_a_timeout(processes):
    assert await start(processes, "sleep 60", timeout=0.1).read(wait=20) == "[Job 1: timed out after 0.1 s]"


async def test_term_comes_first(processes, root):
    job = start(processes, f"trap 'echo tidied; exit' TERM; {SLEEPER} & wait")
    await pid_in(root / "pid")
    await job.stop()
    assert "tidied" in await job.read()


async def test_a_stopped_shell_does_not_reach_its_next_command(processes, root):
    job = start(processes, f"{SLEEPER}; : > reached")
    await pid_in(root / "pid")
    await job.stop()
    assert not (root / "reached").exists()


async def test_cancellation_ends_the_tree_first_even_when_repeated(processes, root):
    task = asyncio.create_task(run(processes, f"trap '' TERM; {SETSID} {SLEEPER} & wait"))
    pid = await pid_in(root / "pid")
    while not task.done():
        task.cancel()
        await asyncio.sleep(0.02)
    assert task.cancelled() and not alive(pid)


async def test_stop_chooses_by_owner_or_by_start(processes):
    old, child = start(processes, "sleep 60"), start(processes, "sleep 60", owner="child")
    moment = time.monotonic()
    new = start(processes, "sleep 60")
    await processes.stop(owner="child")
    assert [job.running for job in (old, child, new)] == [True, False, True]
    await processes.stop(since=moment)
    assert [job.running for job in (old, child, new)] == [True, False, False]


async def test_close_ends_a_daemon_and_spares_another_workspace(processes, root, tmp_path):
    before = set(psutil.Process().children())
    other = Processes(root, tmp_path, os.environ)
    await run(other, f"{SETSID} {SLEEPER} >/dev/null 2>&1 & {READY}")
    await other.close()
    assert not alive(await pid_in(root / "pid"))
    assert set(psutil.Process().children()) <= before
    job = start(processes, "sleep 60")
    await run(other, "true")
    await other.close()
    assert job.running


def harness(body):
    opening = (
        "import asyncio, os, pathlib, sys\n"
        "from roost.workspace.processes import Processes\n"
        "processes = Processes(pathlib.Path.cwd(), pathlib.Path('spill'), os.environ)\n"
    )
    return [sys.executable, "-c", opening + body]


@pytest.mark.parametrize("line", [f"{SETSID} {SLEEPER} &", f"(env -i {SLEEPER} &); sleep 60"])
async def test_commands_do_not_outlive_a_killed_harness(root, line):
    body = (
        "async def main():\n"
        "    processes.start(sys.argv[1], timeout=None, max_output=1000)\n"
        "    print(flush=True)\n"
        "    await asyncio.sleep(60)\n"
        "asyncio.run(main())"
    )
    with subprocess.Popen([*harness(body), line], cwd=root, stdout=subprocess.PIPE) as victim:
        victim.stdout.readline()
        pid = await pid_in(root / "pid")
        assert alive(pid)
        victim.kill()
    await until(lambda: not alive(pid))


@pytest.mark.parametrize("known", [True, False], ids=["running", "just starting"])
async def test_no_command_writes_after_a_killed_harness_lets_go_of_its_lifeline(root, known):
    body = (
        "import subprocess, time\n"
        "from roost.workspace.watchdog import Watchdog\n"
        "def die(*_):\n"
        "    while not os.path.exists('out'): time.sleep(0.01)\n"
        "    os.kill(os.getpid(), 9)\n"
        f"if not {known}: Watchdog.watch = die\n"
        "async def main():\n"
        "    subprocess.Popen('cat; cp out part; mv part seen', shell=True, stdin=processes.lifeline[0])\n"
        "    die(processes.start(sys.argv[1], timeout=None, max_output=1000))\n"
        "asyncio.run(main())"
    )
    line = "echo $$ > pid; while :; do echo >> out; sleep 0.01; done"
    with subprocess.Popen([*harness(body), line], cwd=root):
        pid = await pid_in(root / "pid")
    await until(lambda: (root / "seen").exists() and not alive(pid))
    assert (root / "seen").read_text() == (root / "out").read_text()


def test_an_unused_workspace_loads_no_machinery(root):
    body = "asyncio.run(processes.close()); print({'psutil', 'roost.workspace.job'} & set(sys.modules))"
    assert subprocess.check_output(harness(body), cwd=root, text=True) == "set()\n"


@pytest.mark.parametrize(
    ("command", "message"),
    [("echo a\0b", "NUL byte"), ("echo " + "x" * 3_000_000, "too long"), ("echo \ud800", "not valid text")],
    ids=["nul", "long", "surrogate"],
)
async def test_a_command_that_cannot_be_passed_is_refused(processes, command, message):
    with pytest.raises(ToolError, match=message) as refusal:
        await run(processes, command)
    assert refusal.value.kind == "validation"


async def test_a_missing_folder_or_program_is_named(processes, root):
    with pytest.raises(ToolError, match=r"could not start.*no-such-wrapper"):
        await run(processes, "true", wrapper=["no-such-wrapper"])
    root.rmdir()
    with pytest.raises(ToolError, match="working folder no longer exists"):
        await run(processes, "true")
