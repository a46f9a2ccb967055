async def test_edited_settings_apply_at_the_next_turn(session, user, endpoint):
    await session.send("one")
    user.configure(tools={"deny": ["bash"]})
    await session.send("two")
    assert "bash" not in endpoint.last.tools
    assert "one" in endpoint.last.text


async def test_a_broken_edit_keeps_the_old_settings_and_says_why_once(open_session, user, endpoint):
    user.configure(tools={"deny": ["bash"]})
    session = await open_session()
    user.configure(tols={})
    await session.send()
    await session.send()
    assert "bash" not in endpoint.last.tools
    assert ["tols" in notice["text"] for notice in session.data("notice")] == [True]


async def test_no_watch_leaves_edits_alone(open_session, user, endpoint):
    session = await open_session(watch=False)
    user.configure(tools={"deny": ["bash"]})
    await session.send()
    assert "bash" in endpoint.last.tools
