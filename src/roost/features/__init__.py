"""One folder per feature. Each `__init__.py` holds a manifest and imports none of its code."""
