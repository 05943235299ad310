"""Patches for findings, and the check that each must pass before it is offered."""
