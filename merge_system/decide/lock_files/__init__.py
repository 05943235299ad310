"""Conflicted lock files: making them again, and checking the versions that they pin."""
