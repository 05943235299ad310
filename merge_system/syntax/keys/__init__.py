"""Readers that list a file's keys, for formats in which no syntax tree shows them. `collisions.py` compares keys."""
