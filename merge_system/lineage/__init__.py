"""Looking back: what the fork changes, and why a line is there."""
