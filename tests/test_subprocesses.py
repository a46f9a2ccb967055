import asyncio
import signal
import time

import psutil
import pytest

from roost import subprocesses
from tests.support.user import until


def sh(script):
    return ["/bin/sh", "-c", script]


def gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


async def test_large_input_and_output_pass_whole_or_cut():
    data, command = bytes(range(256)) * 20_000, sh("cat; echo oops >&2; exit 3")
    done = await subprocesses.run(command, data)
    assert (done.code, done.stdout == data, done.errors) == (3, True, "oops")
    assert subprocesses.run_blocking(command, data) == done
    assert (await subprocesses.run(command, data, max_bytes=10)).stdout == data[:10]


async def test_a_run_ends_at_the_exit_though_a_child_holds_the_pipes():
    done = await subprocesses.run(sh("exec 3<&0; sleep 600 & echo $!"), b"unread" * 1_000_000)
    child = psutil.Process(int(done.stdout))
    assert child.is_running()
    child.kill()


async def test_a_timeout_ends_the_group_and_keeps_what_it_said():
    with pytest.raises(subprocesses.TimedOut, match="did not finish in 1 s") as caught:
        await subprocesses.run(sh("sleep 600 & echo $! >&2; wait"), timeout=1)
    until(lambda: gone(int(caught.value.errors)))
    with pytest.raises(subprocesses.TimedOut):
        subprocesses.run_blocking(["sleep", "600"], timeout=0.05)


@pytest.mark.parametrize(("trap", "code"), [("exit 7", 7), ("", -signal.SIGKILL)])
async def test_a_program_may_clean_up_and_is_killed_if_it_will_not(trap, code):
    script = f"trap '{trap}' TERM; echo; while :; do sleep 0.05; done"
    async with subprocesses.running(sh(script), stop_with=signal.SIGTERM) as process:
        await process.stdout.readline()
    assert process.returncode == code


@pytest.mark.parametrize("run", [subprocesses.run, subprocesses.run_in_terminal])
async def test_a_cancellation_ends_the_program(tmp_path, run):
    file = tmp_path / "pid"
    task = asyncio.create_task(run(sh("echo $$ > pid; exec sleep 600"), cwd=tmp_path))
    pid = int(await asyncio.to_thread(until, lambda: file.exists() and file.read_text()))
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert gone(pid)


@pytest.mark.parametrize("turns", range(1, 6))
async def test_a_cancel_during_the_start_ends_a_program_whose_output_nobody_read(turns):
    async def run():
        async with subprocesses.running(sh("echo output; exec sleep 60"), max_line=1):
            await asyncio.Event().wait()

    task = asyncio.create_task(run())
    for _ in range(turns):
        await asyncio.sleep(0)
    time.sleep(0.05)  # the program writes while the loop stands still
    task.cancel()
    await asyncio.wait([task], timeout=5)
    assert task.cancelled()
