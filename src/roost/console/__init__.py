"""What command-line code shares, wherever it lives: flags, listings and harmless text."""
