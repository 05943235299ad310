"""Views of a reviewed merge."""
