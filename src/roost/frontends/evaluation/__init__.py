"""`roost eval`: scores a model and its settings on a suite of tasks."""
