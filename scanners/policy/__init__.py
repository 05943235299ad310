"""What the config allows a merge to do, whoever made it."""
