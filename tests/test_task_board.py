"""A job on a terminal: explore with two children, plan, approve, build in one folder, test, report."""

import os
import re
import threading

from tests.support.endpoint import call, calls, say
from tests.support.terminal import Terminal

PLAN = "1. Write board/board.sh.\n2. Test it with board/test.sh."


def test_the_task_board_story(user, endpoint):
    user.write("README.md", "Tools here are shell scripts.")
    user.write("tasks.txt", "todo paint\ndone sand\n")
    both_running = threading.Barrier(2, timeout=20)

    def explore(request):
        if request.results:
            return say(f"Found: {request.results[0]}")
        both_running.wait()
        return call("read_file", path="README.md" if "conventions" in request.text else "tasks.txt")

    def write_plan(request):
        return call(
            "write_file", path=re.search(r"Write the plan to (\S+\.md)", request.text)[1], content=PLAN
        )

    endpoint.play(
        calls(
            *(("agent", {"type": "explore", "prompt": f"Find the {it}"}) for it in ("conventions", "data"))
        ),
        *[explore] * 4,
        call("write_file", path="too-early", content="x"),
        write_plan,
        call("exit_plan_mode"),
        calls(
            ("write_file", {"path": "board/board.sh", "content": 'sed -n "s/^$1 //p" tasks.txt\n'}),
            ("write_file", {"path": "board/test.sh", "content": "sh board/board.sh todo | grep paint\n"}),
        ),
        call("bash", command="sh board/test.sh"),
        lambda request: say(f"The board is built. Its test printed {request.results[-1]}"),
    )
    terminal = Terminal(user)
    try:
        process = terminal.start("run", "--plan", "Build a task board in board/")
        assert "2. Test it with board/test.sh." in terminal.expect("[1/2/3/4]")
        assert not (user.work / "board").exists()
        terminal.type("2\n")
        assert "sh board/test.sh" in terminal.expect("[y/")
        terminal.type("y\n")
        terminal.expect("The board is built. Its test printed paint")
        assert process.wait() == 0
    finally:
        os.close(terminal.screen)
        os.close(terminal.device)

    conventions, data = endpoint.last.results[:2]
    assert "shell scripts" in conventions
    assert "todo paint" in data
    files = {str(path.relative_to(user.work)) for path in user.work.rglob("*") if path.is_file()}
    assert files == {"README.md", "tasks.txt", "board/board.sh", "board/test.sh"}
    types = [event["type"] for event in user.json("trace", "1000")]
    assert (types.count("subagent.completed"), types.count("turn.finished")) == (2, 1)
