"""Leads a model that is too small to plan its own tool calls through one plain question at a time."""

from roost.core.manifest import Manifest

MANIFEST = Manifest(plugin="plugin:Coaching", wake_on=("take_step",))
