"""Replaying the fork's commits on upstream. `commands/rebase.py` has the order of events."""
