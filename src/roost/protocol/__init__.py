"""The data that every other layer exchanges. Imports nothing else of Roost."""
