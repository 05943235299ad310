"""What only a model does to a file: it elides, invents, and makes checks go quiet."""
