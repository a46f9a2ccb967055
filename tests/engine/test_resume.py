from tests.support.endpoint import say


async def test_a_role_replaces_only_the_role_and_lasts_until_another_is_given(open_session, user, endpoint):
    user.write("AGENTS.md", "Indent with tabs.")
    for role, expected in ((None, "You"), ("Pirate.", "Pirate."), (None, "Pirate."), ("Poet.", "Poet.")):
        await (await open_session(role=role, resume_latest=True)).send()
        assert endpoint.last.system.startswith(expected)
        assert "Indent with tabs." in endpoint.last.system
    assert "Pirate." not in endpoint.last.text


async def test_an_unsaved_turn_sees_the_session_and_leaves_it_alone(session, open_session, endpoint):
    await session.send("first")
    await (await open_session(resume_latest=True, persist=False)).send("off the record")
    assert "first" in endpoint.last.text
    await session.send()
    assert "off the record" not in endpoint.last.text


async def test_two_doors_on_one_session_see_each_others_turns(session, open_session, endpoint):
    await session.send()
    endpoint.play(say("said elsewhere"))
    await (await open_session(resume_latest=True)).send()
    await session.send()
    assert "said elsewhere" in endpoint.last.text


async def test_damage_is_reported_on_resume(session, open_session):
    await session.send()
    session.ctx.session.store.database.query("UPDATE events SET data = '{' WHERE type = 'model.response'")
    resumed = await open_session(resume_latest=True)
    assert "Skipped 1 damaged" in str(resumed.data("notice"))
    assert (await resumed.send()).finish_reason == "stop"
