"""The core tools. Each folder is shaped like a feature: its `__init__.py` holds a manifest."""
