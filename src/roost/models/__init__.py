"""Model adapters, and the choice between them."""
