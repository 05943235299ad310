"""Judging a result by the fork's own compilers and tests."""
