"""The settings, as types. docs/settings.md describes them."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

Mode = Literal["default", "acceptEdits", "auto", "plan", "dontAsk", "bypassPermissions"]
Api = Literal["openai-chat", "openai-responses", "anthropic", "shannon"]
Effort = Literal["minimal", "low", "medium", "high"]
Count = Annotated[int, Meta(ge=1)]
Amount = Annotated[float, Meta(ge=0)]

SEARCH_KEYS = {"tavily": "TAVILY_API_KEY", "brave": "BRAVE_API_KEY"}


class Section(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Price(Section, frozen=True):
    """USD per million tokens. The cache prices default to `input`."""

    input: Amount
    output: Amount
    cache_read: Amount | None = None
    cache_write: Amount | None = None


class ModelEntry(Section, frozen=True):
    name: str | None = None
    provider: str | None = None  # a vendor, which supplies whatever is not set here
    api: Api | None = None
    base_url: str | None = None
    api_key_env: str | None = None
    context_window: Count | None = None
    max_output: Count | None = None
    vision: bool | None = None
    price: Price | None = None


class LocalSettings(Section, frozen=True):
    model: str | None = None  # a GGUF path or a hub name
    context_window: Count | None = None
    threads: Count | None = None


class AgentSettings(Section, frozen=True):
    max_steps: Count | None = None
    max_tokens: Count = 32000
    temperature: Amount | None = None
    thinking: bool | Effort | None = None
    thinking_budget: Count | None = None
    vision: bool = False  # send images even to a model that is not known to take them


class ToolSettings(Section, frozen=True):
    allow: tuple[str, ...] = ()
    deny: tuple[str, ...] = ()
    bash_timeout: Count = 120
    max_output: Annotated[int, Meta(ge=200)] = 30000


class RuleEntry(Section, frozen=True):
    tool: str
    pattern: str | None = None
    reason: str | None = None


class Permissions(Section, frozen=True):
    mode: Mode = "default"
    allow: tuple[str | RuleEntry, ...] = ()
    ask: tuple[str | RuleEntry, ...] = ()
    deny: tuple[str | RuleEntry, ...] = ()
    allowed_dirs: tuple[str, ...] = ()
    network_allowlist: tuple[str, ...] = ()
    sandbox: Literal["unapproved", "always", "never"] = "unapproved"


class Budget(Section, frozen=True):
    run_usd: Amount | None = None
    day_usd: Amount | None = None
    run_tokens: Annotated[int, Meta(ge=0)] | None = None
    day_tokens: Annotated[int, Meta(ge=0)] | None = None
    unattended_day_tokens: Annotated[int, Meta(ge=0)] | None = 2_000_000


class Hook(Section, frozen=True):
    command: str
    matcher: str = ""


class Hooks(Section, frozen=True, rename="pascal"):
    pre_tool_use: tuple[Hook, ...] = ()
    post_tool_use: tuple[Hook, ...] = ()
    session_start: tuple[Hook, ...] = ()
    stop: tuple[Hook, ...] = ()


class McpServer(Section, frozen=True):
    command: str | None = None
    args: tuple[str, ...] = ()
    env: dict[str, str] = field(default_factory=dict)
    url: str | None = None
    headers: dict[str, str] = field(default_factory=dict)
    context: str = ""
    disabled: bool = False
    timeout: Count = 120  # seconds for one call
    start_timeout: Count = 120
    type: Literal["stdio", "http", "streamable-http", "sse"] | None = None  # as other tools write it


class Web(Section, frozen=True):
    search: Literal["tavily", "brave", "searxng"] | None = None
    searxng_url: str | None = None


class Voice(Section, frozen=True):
    model: str = "openai/whisper-base"  # a hub name, or a folder in CTranslate2's format
    language: str | None = None


class Browser(Section, frozen=True):
    executable: str | None = None
    headless: bool | None = None  # unset: only where there is no display
    timeout: Count = 20  # seconds to wait for a page or an element


class Daemon(Section, frozen=True):
    port: Annotated[int, Meta(ge=1, le=65535)] = 7533
    workers: Count = 5


class Channel(Section, frozen=True):
    kind: str | None = None  # the service; by default, the channel's name
    agent: str | None = None  # who answers where nothing else says
    options: dict[str, str] = field(default_factory=dict)  # the service's own settings
    chats: dict[str, str] = field(default_factory=dict)  # a chat's id, to the agent that is bound to it


class Gateway(Section, frozen=True):
    endpoint: str | None = None
    api_key_env: str | None = None


class Settings(Section, frozen=True):
    model: str | None = None
    models: dict[str, ModelEntry] = field(default_factory=dict)
    tiers: dict[Literal["small", "medium", "large"], str] = field(default_factory=dict)
    fallback: tuple[str, ...] = ()
    local: LocalSettings = LocalSettings()
    agent: AgentSettings = AgentSettings()
    tools: ToolSettings = ToolSettings()
    permissions: Permissions = Permissions()
    budget: Budget = Budget()
    hooks: Hooks = Hooks()
    mcp_servers: dict[str, McpServer] = field(default_factory=dict)
    web: Web = Web()
    voice: Voice = Voice()
    browser: Browser = Browser()
    daemon: Daemon = Daemon()
    channels: dict[str, Channel] = field(default_factory=dict)
    gateway: Gateway = Gateway()
