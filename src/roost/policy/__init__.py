"""The gate: from a call's effects to a decision with a reason."""
