"""Turns the gate's choice of confinement, and its knowledge of paths, into a sandbox around a command."""

import asyncio
import fnmatch
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, lru_cache
from pathlib import Path

from roost.core.context import Context
from roost.core.hidden_index import index_copies
from roost.policy import clues
from roost.policy.paths import AGENT_NAMES, PUBLIC_CERTIFICATES, SENSITIVE_NAMES, PathPolicy, real
from roost.policy.rules import Rule
from roost.protocol.effects import Confinement, Run
from roost.settings.config import Config
from roost.system import MACOS
from roost.workspace.processes import Processes
from roost.workspace.sandbox import bubblewrap, seatbelt
from roost.workspace.sandbox.plan import Plan, scrubbed
from roost.workspace.sandbox.probe import program
from roost.workspace.sandbox.scratch import Scratch
from roost.workspace.sandbox.survey import Survey

_STAGES = re.compile(r"\A(?>.*?\bgit\b).*\s(add|commit|stage|stash|update-index)\b", re.DOTALL)
_USUAL_PORTS = (7420, 11434)  # the workbench; Ollama
_MODEL_ADDRESS = re.compile(r"(ROOST|OPENAI|ANTHROPIC|DEEPSEEK|AGENT)_BASE_URL|OLLAMA_HOST")
_LOCAL_PORT = re.compile(r"(?:localhost|127\.0\.0\.1|0\.0\.0\.0):(\d{1,5})\b")


async def wrapper_for(ctx: Context, command: str = "") -> Sequence[str]:
    """The arguments to put before a command. Start it before any `await`, while its placeholders last."""
    if ctx.confinement == "none":
        return ()
    full = ctx.confinement == "full"
    gate = ctx.session.gate
    reads_only = not full and bool(command) and not gate.examine("bash", [Run(command)]).changes
    processes, entrance = ctx.workspace.processes, []
    if full and not MACOS:
        processes.forwarder.reserved = _trusted_ports(ctx.session.config)
        entrance = await processes.forwarder.network.entrance()
    return await wrapper(
        gate.paths, processes, full=full, command=command, reads_only=reads_only, entrance=entrance
    )


def _trusted_ports(config: Config) -> set[int]:
    """Where Roost or its user would take whatever answers for the daemon, a model or an MCP server."""
    variables = (*config.environ.items(), *config.dotenv.items())
    named = [getattr(config.settings, key, None) for key in ("models", "mcp_servers", "gateway")]
    named += [value for name, value in variables if _MODEL_ADDRESS.fullmatch(name)]
    return {config.settings.daemon.port, *_USUAL_PORTS, *map(int, _LOCAL_PORT.findall(repr(named)))}


async def wrapper(
    paths: PathPolicy,
    processes: Processes,
    *,
    full: bool,
    command: str = "",
    reads_only: bool = False,
    entrance: Sequence[str] = (),
) -> Sequence[str]:
    scratch = processes.scratch
    plan = await asyncio.to_thread(_plan, paths, full, scratch.folder)
    if MACOS:
        temporary = scratch.temporary
        sandbox = seatbelt.arguments(program(), plan, temporary)
    else:
        temporary = bubblewrap.TEMPORARY
        # git must fail rather than record a stand-in as the file's new content.
        stand_in = scratch.unreadable if _STAGES.search(command) else scratch.stand_in
        copies: dict[Path, Path] = {}
        if full or reads_only:  # otherwise git may have to write its index
            copies = await asyncio.to_thread(index_copies, paths, plan.hidden, scratch.folder)
        if full:
            scratch.reserve(plan.read_only)
        sandbox = bubblewrap.arguments(plan, scratch.temporary, stand_in, copies, entrance)
    return [*scrubbed(processes.environ, temporary), *sandbox] if full else sandbox


async def read_only_wrapper(
    paths: PathPolicy, scratch: Scratch, environ: Mapping[str, str], shown: set[Path]
) -> list[str]:
    """The full sandbox, with nothing to write to but the temporary folder of `scratch`.

    Of the user's home, only the workspace and `shown` are in sight.
    """
    plan = await asyncio.to_thread(_plan, paths, True, scratch.folder)
    shown = {path for path in shown if not any(map(path.is_relative_to, plan.hidden))}
    in_workspace = any(map(paths.user_home.is_relative_to, plan.readable))
    home = set() if in_workspace or paths.user_home == Path("/") else {paths.user_home}
    plan = Plan(full=True, hidden=plan.hidden | home, readable=plan.readable | shown)
    if MACOS:
        temporary, sandbox = scratch.temporary, seatbelt.arguments(program(), plan, scratch.temporary)
    else:
        temporary = bubblewrap.TEMPORARY
        sandbox = bubblewrap.arguments(plan, scratch.temporary, scratch.stand_in, {})
    return [*scrubbed(environ, temporary), f"XDG_CACHE_HOME={temporary}/.cache", *sandbox]


def look_ahead(paths: PathPolicy, confinement: Confinement) -> None:
    """List the folders now, so that a command's sandbox need only see which have changed."""
    if confinement == "full" or (confinement == "secrets" and paths.rule_places):
        _survey_for(paths).find(lambda path, name: paths.denied(path))


def _plan(paths: PathPolicy, full: bool, scratch: Path) -> Plan:
    sensitive_name, agent_name = _matcher(SENSITIVE_NAMES), _matcher(AGENT_NAMES)
    ruled = bool(paths.rule_places)
    read_only = _resolved(paths.agent_files)

    def secret(text: str, name: str) -> bool:
        if ruled and paths.denied(text):
            return True
        if not full or not sensitive_name(name) or name in PUBLIC_CERTIFICATES:
            return False
        # A folder goes by what it holds: `.env` may be a virtual environment.
        return paths.sensitive(os.path.join(text, "file") if os.path.isdir(text) else text)

    def secret_or_note(text: str, name: str) -> bool:
        if secret(text, name):
            return True
        if (agent_name(name) and paths.configures_agent(text)) or (ruled and paths.denied(text, write=True)):
            read_only.add(real(text))
        return False

    hidden = _resolved(paths.protected)
    writable, readable = _resolved(paths.writable), _resolved(paths.readable)
    if not full:
        denied = _survey_for(paths).find(secret) if ruled else set()
        return Plan(full=False, hidden=frozenset(hidden | denied))
    hidden |= _survey_for(paths).find(secret_or_note)
    hidden |= _resolved([paths.home, *paths.sensitive_places])
    if not MACOS:
        hidden.add(scratch)  # in case the workspace holds it
    return Plan(
        full=True,
        hidden=frozenset(hidden),
        writable=frozenset(writable),
        readable=frozenset(readable),
        read_only=frozenset(path for path in read_only if any(map(path.is_relative_to, writable))),
    )


def _survey_for(paths: PathPolicy) -> Survey:
    # A rule's bare name counts at any depth.
    places = _resolved([*paths.writable, *paths.readable]).union(paths.rule_places)
    return _survey(frozenset(places), tuple(rule for rule in paths.rules.deny if rule.path))


@lru_cache(maxsize=4)
def _survey(places: frozenset[Path], denials: tuple[Rule, ...]) -> Survey:
    """Sessions with the same folders and rules share it."""
    guarded = clues.Clues(clues.of_names((*SENSITIVE_NAMES, *AGENT_NAMES)))
    hiding = tuple(rule for rule in denials if rule.binds(write=False))
    binding = tuple(rule for rule in denials if rule.binds(write=True))
    hiding_clues = cache(lambda top: clues.Clues(clues.of_rules(hiding, top)))
    binding_clues = cache(lambda top: clues.Clues(clues.of_rules(binding, top)))

    def shortlist(top: str, folder: str, entries: Sequence[os.DirEntry[str]]) -> set[str]:
        found = guarded.suspects([entry.name for entry in entries])
        if binding:
            start = len(top.rstrip("/")) + 1
            below = [entry.path[start:] for entry in entries]
            ruled = binding_clues(top).suspects(below)
            if ruled and any(rule.covers_path(folder, write=True) for rule in binding):
                # It is read-only as a whole, but for where its links lead.
                ruled = hiding_clues(top).suspects(below)
                found |= {entry.name for entry in entries if entry.is_symlink()}
            found |= set(map(os.path.basename, ruled))
        return found

    return Survey(places, shortlist)


def _resolved(paths: Iterable[Path]) -> set[Path]:
    return set(map(real, paths))


def _matcher(patterns: Iterable[str]) -> Callable[[str], object]:
    return re.compile("|".join(map(fnmatch.translate, patterns)), re.IGNORECASE).match
