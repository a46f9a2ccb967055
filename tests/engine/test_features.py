from importlib import import_module

import pytest

from roost.core.plugin import Plugin
from roost.core.tool import tool_from
from roost.engine.features import load, manifests
from roost.settings.schema import Settings


@pytest.mark.parametrize("package", manifests())
def test_a_manifest_names_only_what_exists(package):
    manifest = manifests()[package]
    for name, entry in manifest.tools.items():
        assert tool_from(name, load(package, entry.target)).spec.description
    for entry in manifest.commands.values():
        assert callable(load(package, entry.target))
    for entry in manifest.cli.values():
        assert {"configure", "run"} <= set(vars(import_module(f"{package}.{entry.target}")))
    assert not manifest.plugin or issubclass(load(package, manifest.plugin), Plugin)
    assert set(manifest.wake_on) <= set(vars(Plugin))
    assert {*manifest.upfront, *manifest.main_only} <= set(manifest.tools)
    assert set(manifest.settings) <= set(Settings.__struct_fields__)


@pytest.mark.parametrize("kind", ["tools", "commands", "cli"])
def test_no_two_features_claim_one_name(kind):
    names = [name for manifest in manifests().values() for name in getattr(manifest, kind)]
    assert sorted(names) == sorted(set(names))
