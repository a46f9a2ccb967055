"""Parses arguments, then imports only the command that was asked for."""
