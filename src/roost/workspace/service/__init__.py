"""The daemon as other processes see it: finding, installing, starting and stopping it."""
