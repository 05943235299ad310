"""What each side changed, how risky that is, and which lane it takes."""
