"""The turn, the executor, and the interfaces that models, tools and features implement."""
