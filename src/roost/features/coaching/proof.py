"""The command that shows whether a repair has worked."""

import re
import shlex
from pathlib import PurePath

from roost.features.coaching.desk import Desk
from roost.features.coaching.survey import MAX_FILES, Survey

# -B: two tries within a second could otherwise share stale bytecode.
_RUNNERS = {".py": "python3 -B", ".sh": "bash", ".js": "node", ".mjs": "node", ".rb": "ruby"}


def is_test(path: str) -> bool:
    name = PurePath(path)
    return name.suffix in _RUNNERS and bool(
        re.search(r"(?:^|[_.-])(?:tests?|spec|check)(?:$|[_.-])", name.stem)
    )


def trials(desk: Desk, survey: Survey) -> dict[str, str]:
    """Commands that may show the fault, each with the file that it starts from."""
    tests = list(filter(is_test, survey.files))
    entries = list(filter(is_test, survey.named))
    entries = entries or [test for test in tests if set(survey.linked([test])) & set(survey.named)]
    entries = entries or (tests if re.search(r"(?i)\b(?:test|check)", desk.request) else [])
    # Any other program may do real work, so it runs only if the user speaks of running it.
    if not entries and re.search(r"(?i)\b(?:run|crash|start)", desk.request):
        entries = survey.named[:1]
    return {command: path for path in entries[:MAX_FILES] if (command := _command_for(desk, path))}


def _command_for(desk: Desk, path: str) -> str | None:
    if spelled_out := re.search(
        r"`((?:python3?|pytest|node|npm|make|sh|bash|cargo|go) [^`\n]+)`", desk.request
    ):
        return re.sub(r"^(python3?) ", r"\1 -B ", spelled_out[1])
    runner, file = _RUNNERS.get(PurePath(path).suffix), shlex.quote(path)
    if runner and path.endswith(".py") and is_test(path):
        text = (desk.ctx.workspace.root / path).read_text(errors="replace")
        if "TestCase" in text:
            return f"{runner} -m unittest {file}"
        if re.search(r"(?m)^def test", text) and not re.search(r"(?m)^(?:if __name__|test\w*\()", text):
            return f"{runner} -m pytest -q {file}"
    return f"{runner} {file}" if runner else None


def essence(output: str) -> str:
    """The failing line and the error, without the frame around them."""
    noise = r"[\W_]*$|File \"|Traceback|Ran \d|FAILED \(|FAIL: |ERROR: |[.FE]+$|\[|Exit code"
    lines = [line for line in map(str.strip, output.splitlines()) if not re.match(noise, line, re.IGNORECASE)]
    return "\n".join(line[:200] for line in lines[-3:])
