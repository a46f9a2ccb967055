import os
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from roost.protocol import locking
from roost.protocol.errors import ToolError
from roost.tools.files.change import EditFile
from roost.workspace import files
from roost.workspace.files import Files
from tests.support.endpoint import call, say


@pytest.fixture
def file(session):
    path = session.root / "f"
    path.write_text("x=1\n")
    return path


async def edit(session, old="x=1", new="x=2"):
    return await session.call("edit_file", path="f", old_string=old, new_string=new)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "latin-1", "utf-16"])
async def test_an_edit_keeps_the_encoding(session, file, encoding):
    file.write_bytes("x=1\r\n#é\n.".encode(encoding))
    assert (await edit(session)).text == "Edited f: changed 1 place, at line 1."
    assert file.read_bytes() == "x=2\r\n#é\n.".encode(encoding)


async def test_a_file_changed_since_it_was_read_must_be_read_again(session, file):
    (session.root / "link").symlink_to(file)
    await session.call("read_file", path="link")
    file.write_text("x=1;")
    assert "changed since" in (await edit(session)).text
    assert "changed since" in (await session.call("write_file", path="f", content="")).text
    await session.call("read_file", path="f")
    await edit(session)
    assert file.read_text() == "x=2;"


async def test_the_sessions_own_formatter_does_not_stop_an_edit_that_still_fits(session, file):
    await session.call("read_file", path="f")
    await session.call("bash", command="echo y=1 >> f")
    assert "has changed the file" in (await edit(session)).text
    await edit(session, "y=1", "y=2")
    assert "changed since" in (await session.call("write_file", path="f", content="")).text
    assert file.read_text() == "x=2\ny=2\n"
    file.write_text("x=1 # by hand\n")
    await session.call("bash", command="touch other")
    assert "changed since" in (await edit(session)).text


@pytest.mark.parametrize("event", ["PostToolUse", "Stop"])
def test_a_hook_may_format_a_new_file(user, endpoint, event):
    user.write("format.sh", "#!/bin/sh\necho formatted >> f\n", mode=0o755)
    user.configure(hooks={event: [{"command": "./format.sh"}]})
    write, change = (
        call("write_file", path="f", content="a\n"),
        call("edit_file", path="f", old="a\n", new="b\n"),
    )
    endpoint.play(write, say("one"), change, say("two"))
    user.run("chat", "--yes", stdin="write\nchange\n")
    assert (user.work / "f").read_text().startswith("b\nformatted\n")


def test_a_hook_may_format_a_file_that_the_call_did_not_name(user, endpoint):
    user.write("f", "a\n")
    user.write("format.sh", "#!/bin/sh\necho formatted >> f\n", mode=0o755)
    user.configure(hooks={"PostToolUse": [{"matcher": "write_file", "command": "./format.sh"}]})
    other, change = (
        call("write_file", path="g", content=""),
        call("edit_file", path="f", old="a\n", new="b\n"),
    )
    endpoint.play(call("read_file", path="f"), other, change, say("done"))
    user.run("run", "--yes", "go")
    assert (user.work / "f").read_text() == "b\nformatted\n"


async def test_an_edit_looks_at_no_other_file_that_was_read(session, file, monkeypatch):
    for name in "abc":
        (session.root / name).write_text(name)
    for name in "abcf":
        await session.call("read_file", path=name)
    looks, stamp = [], files._stamp
    monkeypatch.setattr(files, "_stamp", lambda path: looks.append(path.name) or stamp(path))
    await edit(session)
    assert looks == ["f", "f"]
    looks.clear()
    await session.call("bash", command="touch other")
    assert sorted(looks) == sorted("abcf" * 2)


async def test_a_change_made_while_a_card_waits_is_not_the_sessions(open_session, user):
    file, session = user.write("f", "x=1\n"), await open_session("default", answers=["allow", "allow"])
    await session.call("read_file", path="f")
    session.ctx.session.journal.listeners.append(
        lambda event: event.type == "approval.requested" and file.write_text("x=1 # by hand\n")
    )
    for _ in range(2):
        assert "changed since" in (await edit(session)).text


async def test_several_edits_are_made_in_order_or_not_at_all(session, file):
    edits = [{"old_string": "1", "new_string": "2\ny=2"}, {"oldText": "=2", "newText": "=3"}]
    result = await session.call("MultiEdit", file_path="f", edits=edits)
    assert "Edit 2: old_string matches 2 places" in result.text and file.read_text() == "x=1\n"
    edits[1]["replace_all"] = True
    await session.call("edit_file", path="f", old_string="", new_string="", edits=edits)
    assert file.read_text() == "x=3\ny=3\n"


async def test_a_missing_new_string_deletes_nothing(session, file):
    assert "`new_string` is missing" in (await session.call("edit_file", path="f", old_string="x")).text


async def test_own_edits_and_a_touch_are_not_changes(session, file):
    await session.call("read_file", path="f")
    await edit(session)
    file.touch()
    await edit(session, "x=2", "x=3")
    assert file.read_text() == "x=3\n"


async def test_only_a_file_that_was_read_is_replaced(session, file):
    assert "Read it" in (await session.call("write_file", path="f", content="new")).text
    assert file.read_text() == "x=1\n"
    await session.call("read_file", path="f")
    await session.call("write_file", path="f", content="new")
    assert file.read_text() == "new"


async def test_a_new_file_is_written_exactly(session):
    result = await session.call("write_file", path="a/b", content="é\r\n")
    assert result.text == "Created a/b (4 bytes)."
    assert (session.root / "a/b").read_bytes() == "é\r\n".encode()


async def test_the_preview_is_the_diff_and_changes_nothing(session, file):
    action = EditFile("f", "1", "2")
    diff = await action.preview(session.ctx)
    assert diff.endswith("-x=1\n+x=2\n")
    assert file.read_text() == "x=1\n"
    assert (await action.run(session.ctx)).display == diff
    with pytest.raises(ToolError, match="not in the file"):
        await action.preview(session.ctx)


@pytest.mark.parametrize(("unit", "count", "message"), [(b"\0", 1, "binary"), (b"a", 10**7, "the limit is")])
async def test_a_binary_or_huge_file_is_not_edited(session, file, unit, count, message):
    file.write_bytes(b"x=1" + unit * count)
    assert message in (await edit(session)).text
    assert file.read_bytes().startswith(b"x=1")


async def test_editing_a_missing_file_points_to_write_file(session):
    assert "use write_file" in (await edit(session)).text


async def replace(session, content):
    await session.call("read_file", path="f")
    return await session.call("write_file", path="f", content=content)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("mark", "codec"), [("", "utf-8"), ("\ufeff", "utf-8"), ("\ufeff", "utf-16-le"), ("\ufeff", "utf-16-be")]
)
async def test_a_replaced_file_keeps_its_form(session, file, mark, codec, end):
    file.write_bytes(f"{mark}café{end}tea{end}".encode(codec))
    await replace(session, "café\nthé\n")
    assert file.read_bytes() == f"{mark}café{end}thé{end}".encode(codec)


async def test_lines_that_stay_keep_their_mixed_endings(session, file):
    file.write_bytes(b"a\r\nb\na\nc\r\nd\r\n")
    await replace(session, "a\nb\nnew\na\nc\r\nend")
    assert file.read_bytes() == b"a\r\nb\nnew\r\na\nc\r\nend"


async def test_a_change_that_would_mix_or_lose_an_encoding_is_refused(session, file):
    file.write_bytes(b"Z\xfcrich\nx=1\n")
    assert "encoding could not be kept" in (await replace(session, "Zürich\n")).text
    assert "adding 'ë' would mix two encodings" in (await edit(session, new="Zoë")).text
    assert file.read_bytes() == b"Z\xfcrich\nx=1\n"


async def test_an_edit_is_no_licence_to_replace_a_file_that_was_never_read(session, file):
    await edit(session)
    assert "Read it" in (await session.call("write_file", path="f", content="")).text
    assert file.read_text() == "x=2\n"


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_of_two_edits_at_once_one_is_made_and_one_refused(session, file, link):
    (session.root / "other").mkdir()
    link(file, session.root / "other/f")
    together = threading.Barrier(2)

    class Overlapping(Files):
        def write(self, *arguments, **options):
            with suppress(threading.BrokenBarrierError):
                together.wait(0.2)  # passes only if both have found the file unchanged
            super().write(*arguments, **options)

    plans = [EditFile(name, "1", new).plan(session.ctx) for name, new in (("f", "2"), ("other/f", "3"))]
    with ThreadPoolExecutor() as pool:
        results = [pool.submit(plan.apply, Overlapping()) for plan in plans]
    made = [plan.data for plan, result in zip(plans, results, strict=True) if not result.exception()]
    assert made == [file.read_bytes()]


async def test_a_lock_that_another_program_keeps_is_named(session, file, monkeypatch):
    monkeypatch.setattr(locking, "PATIENCE", 0.05)
    with locking.locked(file):
        assert "keeps a lock" in (await edit(session)).text
    assert file.read_text() == "x=1\n"
