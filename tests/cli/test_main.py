import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from roost.cli.main import split_command
from roost.protocol.errors import UsageError
from tests.support.daemon import Daemon
from tests.support.endpoint import call, fail, say
from tests.support.user import ROOST, until


@pytest.mark.parametrize(
    ("argv", "command", "rest"),
    [
        ([], "chat", []),
        (["fix the bug"], "run", ["fix the bug"]),
        (["你好"], "run", ["你好"]),
        (["sesions"], "sesions", []),
        (["--model", "chat", "run", "hi"], "run", ["--model", "chat", "hi"]),
        (["--resume", "2"], "chat", ["--session", "2"]),
        (["--resume", "go on"], "run", ["--resume", "go on"]),
        (["--dry-run", "sync"], "sync", ["--dry-run"]),
        (["--model=x", "sesions"], "sesions", ["--model=x"]),
        (["-v"], "version", []),
        (["--setup"], "setup", []),
    ],
)
def test_the_command_is_found_among_the_flags(argv, command, rest):
    assert split_command(argv) == (command, rest)


def test_a_mistyped_command_costs_no_request(user, endpoint):
    assert "roost sessions" in user.run("sesions", code=2).stderr
    assert endpoint.requests == []


@pytest.mark.parametrize(
    ("flags", "step", "code", "reason"),
    [
        ([], say("ok"), 0, "stop"),
        ([], fail(401, "bad key"), 1, "error"),
        (["--attach", b"not \xff UTF-8"], say("ok"), 2, "error"),
        (["--max-turns", "1"], call("list_files"), 3, "max_steps"),
    ],
)
def test_json_ends_with_the_outcome_that_the_exit_code_reports(user, endpoint, flags, step, code, reason):
    endpoint.play(step)
    last = user.events("run", b"caf\xe9", *flags, code=code)[-1]
    assert (last["type"], last["data"]["finish_reason"]) == ("turn.finished", reason)


def test_piped_input_joins_the_prompt_and_only_the_answer_is_output(user, endpoint):
    endpoint.play(call("list_files"), say("an \x1b[2J answer"))
    done = user.run("explain this", stdin="\ufeffa log")
    assert "explain this\\n\\na log" in endpoint.last.text
    assert done.stdout == "an ␛[2J answer\n"
    assert "2 steps · 2,000 tokens in, 200 out" in done.stderr


@pytest.mark.parametrize("redirection", ["<&- >&- 2>&-", "2>&1 | true"])
def test_a_turn_finishes_without_its_streams(user, endpoint, redirection):
    endpoint.play(call("list_files"), say("done"))
    line = f'"$0" run go {redirection}'
    subprocess.run(["sh", "-c", line, ROOST], cwd=user.work, env=user.env, input=b"", check=True)
    assert [row["status"] for row in user.json("sessions")] == ["finished"]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows loads modules of its own")
def test_only_listed_modules_load_before_the_first_request(user, endpoint):
    """Import a new module where it is used. List it only if every run needs it."""
    report, imported = user.root / "imports", set()

    def look(request):
        imported.update(re.findall(r"(?m)^import '([\w.]+)'", report.read_text().partition("'roost' #")[2]))
        return say("ok")

    endpoint.play(look)
    user.env["PYTHONVERBOSE"] = "1"  # unlike the import profile, it shows what `import_module` loads
    with report.open("w") as file:
        assert user.spawn("run", "hi", stderr=file).wait() == 0
    assert "sqlite3" in imported
    slow = {"ctypes", "difflib", "email", "hashlib", "http", "json", "shutil", "tempfile", "tomllib"}
    assert not imported & slow
    libraries = {name.partition(".")[0] for name in imported} - sys.stdlib_module_names
    assert libraries <= {"roost", "msgspec", "pyreqwest", "typing_extensions"}
    manifests = r"roost\.features(\.\w+){0,2}(\.settings)?"  # any feature may have these two
    own = {name for name in imported if name.startswith("roost.") and not re.fullmatch(manifests, name)}
    assert own - set(Path(__file__).with_name("start_modules.txt").read_text().split()) == set()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has transparent huge pages")
def test_the_http_client_asks_for_no_huge_pages_and_commands_inherit_nothing_of_that(user, endpoint):
    areas = []

    def look(request):
        areas.extend(re.findall(r"(?m)^VmFlags:.*", Path(f"/proc/{process.pid}/smaps").read_text()))
        return call("bash", command="env > variables")

    endpoint.play(look, say("done"))
    process = user.spawn("run", "--yes", "go")
    assert process.wait() == 0
    assert areas and not [flags for flags in areas if "hg" in flags.split()]
    assert "MIMALLOC" not in (user.work / "variables").read_text()


def test_an_idle_daemon_loads_no_http_client(user):
    user.env["PYTHONVERBOSE"] = "1"
    imported = re.findall(r"(?m)^import '([\w.]+)'", Daemon(user).log.read_text())
    assert "uvicorn" in imported
    assert not {"pyreqwest", "httpx2", "mcp", "psutil"} & set(imported)


def test_sigterm_ends_the_stream_with_one_last_event(user, endpoint):
    endpoint.play(call("bash", command="touch started; sleep 60"))
    process = user.spawn("run", "--yes", "--json", "go")
    until((user.work / "started").exists)
    process.terminate()
    types = [json.loads(line)["type"] for line in process.communicate()[0].splitlines()]
    assert (process.returncode, types.index("turn.finished")) == (130, len(types) - 1)


@pytest.mark.parametrize("argv", [["-p", "hi"], ["--port", "8000", "serve"], ["--modle=x", "hi"]])
def test_an_unknown_flag_before_a_word_is_named(argv):
    with pytest.raises(UsageError, match=f"^{argv[0].partition('=')[0]} is not a flag"):
        split_command(argv)
