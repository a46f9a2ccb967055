"""Chat apps as doors to the daemon."""

from roost.core.manifest import Manifest

MANIFEST = Manifest()
