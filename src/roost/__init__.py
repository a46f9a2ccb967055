"""Roost: an AI agent that lives on your machine."""

__version__ = "0.1.0"

__all__ = ["__version__"]
