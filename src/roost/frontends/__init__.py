"""The doors: each translates between a medium and the engine's operations and events."""
