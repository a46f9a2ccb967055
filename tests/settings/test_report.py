import pytest

from roost.settings.report import rows


@pytest.mark.parametrize(
    "own",
    [
        "model: ${KEY}",
        "mcp_servers: {a: {env: {X: hunter2}, headers: {Y: hunter2}}}",
        "mcp_servers: {a: {args: [--api-key, hunter2, --token=hunter2, 'Authorization: Bearer hunter2']}}",
        "mcp_servers: {a: {url: 'https://me:hunter2@example.com/?k=hunter2'}}",
        "models: {a: {api_key_env: hunter2}}",
        "hooks: {Stop: [{command: ./notify --password hunter2 sk-hunter2hunter2}]}",
        "channels: {chat: {options: {bot: hunter2}}}",
    ],
)
def test_no_secret_is_shown(folders, own):
    config = folders.load(own=own, KEY="hunter2")
    assert "hunter2" in repr(config.settings)
    assert "hunter2" not in repr(rows(config))


def test_ordinary_values_are_shown_with_their_source(folders):
    own = "models: {a: {name: claude-sonnet-4-5-20250929, api_key_env: MY_KEY, base_url: '${URL}'}}"
    shown = {row.key: (row.value, row.sources) for row in rows(folders.load(own=own, URL="x"))}
    file = (str(folders.home / "config.yaml"),)
    assert shown["models.a.name"] == ("claude-sonnet-4-5-20250929", file)
    assert shown["models.a.api_key_env"] == ("MY_KEY", file)
    assert shown["models.a.base_url"] == ("${URL}", file)
    assert shown["agent.max_tokens"] == (32000, ("default",))
