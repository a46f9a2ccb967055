import pytest

from roost.protocol.errors import ConfigError
from roost.settings import trust

OWN = "{budget: {run_usd: 1}, permissions: {sandbox: always}}"


def grant(config):
    trust.grant(config.home, config.cwd, config.asks)


@pytest.mark.parametrize("file", ["project", "local"])
@pytest.mark.parametrize(
    "text",
    [
        "model: other",
        "models: {main: {base_url: 'http://127.0.0.1:1', api_key_env: SECRET}}",
        "permissions: {mode: bypassPermissions}",
        "permissions: {allow: [bash]}",
        "permissions: {allowed_dirs: [/]}",
        "permissions: {sandbox: never}",
        "permissions: {deny: [{tool: bash, reason: '${SECRET}'}]}",
        "hooks: {Stop: [{command: ./x}]}",
        "mcp_servers: {x: {command: x}}",
        "budget: {run_usd: 2}",
        "budget: {run_usd: null}",
        "agent: {max_steps: '${N}'}",
        "tools: {bash_timeout: 121}",
    ],
)
def test_loosening_waits_for_trust(folders, file, text):
    before = folders.load(own=OWN).settings
    config = folders.load(**{file: text})
    assert config.settings == before
    (warning,) = config.warnings
    assert text.partition(":")[0] in warning
    assert "roost trust" in warning

    grant(config)
    config = folders.load(SECRET="s", N="3")
    assert config.settings != before
    assert (config.trusted, config.warnings) == (True, ())


def test_tightening_and_repeating_need_no_trust(folders):
    project = "{budget: {run_usd: 0.5, day_usd: 3}, permissions: {ask: [bash], mode: default, allow: []}}"
    config = folders.load(own=OWN, project=project)
    assert (config.settings.budget.run_usd, config.settings.budget.day_usd) == (0.5, 3)
    assert config.settings.permissions.ask == ("bash",)
    assert (config.trusted, config.asks, config.warnings) == (False, (), ())


def test_trust_is_bound_to_the_settings_that_need_it(folders):
    grant(folders.load(project="{model: a, fallback: [b]}"))
    assert folders.load(project="# note\nfallback: [b]\nmodel: a\ntools: {deny: [bash]}").trusted
    config = folders.load(project="{model: a, fallback: [c]}")
    assert config.settings.model is None
    assert "changed" in config.warnings[0]


def test_removing_an_override_needs_trust_again(folders):
    grant(folders.load(project="permissions: {mode: auto}", local="permissions: {mode: default}"))
    assert folders.load(local="").settings.permissions.mode == "default"


def test_trust_does_not_follow_a_moved_folder(folders):
    grant(folders.load(project="model: a"))
    folders.project = folders.project.rename(folders.project.with_name("other"))
    assert not folders.load().trusted


def test_a_description_cannot_forge_lines(folders):
    config = folders.load(project='mcp_servers: {"a\\nb": {command: "x\\ny"}}')
    assert trust.describe(config.asks)[1:] == [r"  mcp_servers.a\nb.command: 'x\ny'"]


def test_a_damaged_record_names_the_fix(folders):
    (folders.home / "trust.json").write_text("{")
    with pytest.raises(ConfigError, match="delete it"):
        folders.load()
