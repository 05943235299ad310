"""Fitting a finding's fix into its file, and checking it. `decide/patches.py` tries the fixes on a whole result."""
