"""Diffs and three-way merges of bytes, with no knowledge of git or of any language."""
