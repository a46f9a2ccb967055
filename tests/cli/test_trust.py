def test_grant_list_and_revoke(user):
    user.write(".roost/config.yaml", "permissions: {mode: auto}")
    assert "roost trust" in user.run("config").stderr

    assert "permissions.mode: 'auto'" in user.run("trust").stdout
    assert 'permissions.mode: "auto"' in user.run("config").stdout
    assert user.json("trust", "--list") == [{"folder": str(user.work)}]

    user.write(".roost/config.yaml", "broken: [")
    assert "no longer trusted" in user.run("trust", "--revoke").stdout
    assert user.json("trust", "--list") == []


def test_a_missing_folder_is_wrong_usage(user):
    assert "not a folder" in user.run("trust", "--cwd", "nowhere", code=2).stderr
