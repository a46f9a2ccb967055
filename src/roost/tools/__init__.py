"""The core tools."""
