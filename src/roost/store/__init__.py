"""The SQLite log, and what is derived from it."""
