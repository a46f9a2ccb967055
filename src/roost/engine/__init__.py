"""Assembles the parts into sessions that take operations and give events."""
