def test_each_setting_is_shown_with_its_file(user):
    user.configure(agent={"max_steps": 7}, model="${ROOST_API_KEY}")
    file = str(user.home / "config.yaml")
    assert {"key": "agent.max_steps", "value": 7, "sources": [file]} in user.json("config")
    output = user.run("config").stdout
    assert ["agent.max_steps:", "7", "#", file] in [line.split() for line in output.splitlines()]
    assert user.env["ROOST_API_KEY"] not in output


def test_a_typo_is_one_message(user):
    user.configure(agent={"max_step": 7})
    (message,) = user.run("config", code=1).stderr.splitlines()
    assert "config.yaml" in message
    assert "agent.max_steps" in message
