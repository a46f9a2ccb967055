import pytest

from roost.protocol.errors import UsageError


async def test_the_nearest_command_wins_and_survives_a_broken_edit(user, session):
    user.write(user.home / "commands/look.md", "The user's")
    path = user.write(".roost/commands/look.md", "\ufeff---\r\ndescription: a: b\r\n---\r\nSee $ARGUMENTS.")
    assert (await session.command("/look a.py")).prompt == "See a.py."
    path.write_bytes(b"\xff")
    assert (await session.command("/look b")).prompt == "See b."
    path.unlink()
    assert (await session.command("/look b")).prompt == "The user's\n\nArguments: b"
    assert "Reloaded the commands: look" in str(session.data("notice"))


async def test_a_projects_command_cannot_link_outside(user, session):
    folder = user.write(".claude/commands/fine.md", "Fine").parent
    (folder / "leak.md").symlink_to(user.write(user.root / "private.md", "private"))
    with pytest.raises(UsageError):
        await session.command("/leak")
    assert "leak.md" in str(session.data("notice"))
