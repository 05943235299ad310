"""Running the fork's own checks on a tree, away from the user's files."""
