"""What a feature offers, declared without importing its code.

A target is `module:name`, relative to the feature's folder.
"""

from msgspec import Struct, field


class Entry(Struct, frozen=True):
    target: str
    summary: str
    while_busy: bool = False  # a slash command that may run beside a turn; it must answer with `Say`
    starts_turn: bool = False  # a slash command that answers with `Ask`, so `roost run` takes it too


class Manifest(Struct, frozen=True, kw_only=True):
    tools: dict[str, Entry] = field(default_factory=dict)  # name to an `Action` class
    upfront: tuple[str, ...] = ()  # the tools that are in every first request
    main_only: tuple[str, ...] = ()  # the tools that no sub-agent gets
    # It acts on this machine, guards it or records it, so it also serves calls made with no conversation.
    direct: bool = False
    commands: dict[str, Entry] = field(default_factory=dict)  # slash name to a `CommandHandler`
    cli: dict[str, Entry] = field(default_factory=dict)  # `roost NAME` to a module with `configure` and `run`
    routes: str | None = None  # a sequence of `Route`s for the HTTP API
    service: str | None = None  # a `Service` that the daemon runs
    checks: tuple[str, ...] = ()  # `module:check_NAME`, from a `Config` to a row of `roost doctor`
    # A file suffix, to `async (config, path, report) -> str`, which gives the text of such an attachment.
    readers: dict[str, str] = field(default_factory=dict)
    plugin: str | None = None  # a `Plugin` class
    wake_on: tuple[str, ...] = ()  # the hooks that load the plugin; once loaded it gets every hook
    # The top-level keys that it reads. If any are named, one must be set to wake it.
    settings: tuple[str, ...] = ()
    order: int = 0  # hooks run in ascending order
