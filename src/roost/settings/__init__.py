"""Layered settings, credentials and folder trust."""
