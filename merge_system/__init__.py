"""Sync a long-lived fork with its upstream, and lose nothing from either side."""
