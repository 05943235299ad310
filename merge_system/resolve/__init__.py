"""Proposing a result for each file that git left in conflict."""
