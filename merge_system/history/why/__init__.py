"""`merge why`: why a line is there."""
