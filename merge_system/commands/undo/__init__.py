"""Taking a merge back: all of it, one file, or some lines."""
