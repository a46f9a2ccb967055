"""Reads everything that configures one folder. Runs at every start, so absent files cost no imports."""

import os
from collections.abc import Mapping
from pathlib import Path

import msgspec

from roost.protocol.errors import ConfigError
from roost.settings import trust
from roost.settings.config import Config
from roost.settings.environment import expanded, read_credentials, read_dotenv, variable_layers
from roost.settings.layers import Layer, merge, read_layer
from roost.settings.places import saved_rules_file
from roost.settings.schema import Settings
from roost.settings.validate import Tree, validated


def load_config(cwd: Path, environ: Mapping[str, str], overrides: Tree | None = None) -> Config:
    """`overrides` are the flags, shaped like a settings file."""
    cwd = Path(os.path.realpath(cwd))
    environ = {name: value for name, value in environ.items() if value}
    home = open_home(environ)
    credentials = read_credentials(home)
    variables = credentials | environ

    own = read_layer(home / "config.yaml")
    project = [read_layer(path) for path in _project_files(cwd, home)]
    tightening, asks = trust.split(project, expanded(own, variables))
    trusted = trust.is_trusted(home, cwd, asks)
    warnings = [_ignored(asks, cwd, home)] if asks and not trusted else []

    # Later wins. A named agent's file belongs at the end of `files`.
    files = [own, *(project if trusted else tightening), read_layer(saved_rules_file(home, cwd))]
    given = variable_layers(environ)
    if overrides:
        given.append(Layer("flags", validated(overrides, "flags")))

    merged, sources = merge([*(expanded(layer, variables) for layer in files), *given])
    dotenv = read_dotenv(cwd, warnings)
    return Config(
        settings=_settings(merged, sources),
        home=home,
        cwd=cwd,
        environ=environ,
        credentials=credentials,
        dotenv=dotenv,
        sources=sources,
        trusted=trusted,
        warnings=tuple(warnings),
        asks=asks,
        files=(
            *(Path(layer.origin) for layer in files),
            *(home / "credentials.yaml", home / trust.RECORD, cwd / ".env"),
        ),
        overrides=overrides or {},
        written=merge([*files, *given])[0],
    )


def reload_config(config: Config) -> Config:
    """Read the files again, under the same flags."""
    return load_config(config.cwd, config.environ, config.overrides)


def open_home(environ: Mapping[str, str]) -> Path:
    """Roost's own folder, made if it is missing."""
    named = environ.get("ROOST_HOME") or Path(environ.get("HOME") or "~", ".roost")
    home = Path(os.path.realpath(os.path.expanduser(named)))
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ConfigError(f"cannot use {home} as Roost's home: {error.strerror}; set ROOST_HOME") from None
    return home


def _project_files(cwd: Path, home: Path) -> list[Path]:
    folder = cwd / ".roost"
    shared, local = folder / "config.yaml", folder / "config.local.yaml"
    # In the user's home folder, `.roost/config.yaml` is their own file and has been read already.
    return [local] if Path(os.path.realpath(folder)) == home else [shared, local]


def _ignored(asks: tuple[trust.Ask, ...], cwd: Path, home: Path) -> str:
    keys = ", ".join(dict.fromkeys(".".join(ask.key[:2]) for ask in asks))
    changed = str(cwd) in trust.trusted_folders(home)
    why = "changed since it was trusted" if changed else "are not trusted"
    return f"This folder's settings {why}, so Roost ignored {keys}. Run `roost trust` to apply them."


def _settings(merged: Tree, sources: Mapping[str, tuple[str, ...]]) -> Settings:
    if not merged:
        return Settings()
    try:
        return msgspec.convert(merged, Settings)
    except msgspec.ValidationError as error:  # a `${...}` that is no reference, where text does not fit
        key = str(error).rpartition("`$.")[2].rstrip("`")
        raise ConfigError(f"{', '.join(sources.get(key, ['settings']))}: {error}") from None
