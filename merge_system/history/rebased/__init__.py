"""Forks that keep their commits as a queue of patches, and rebase it with plain git."""
