"""A model that runs on this machine, on llama.cpp."""

from roost.models.local.model import open_local

__all__ = ["open_local"]
