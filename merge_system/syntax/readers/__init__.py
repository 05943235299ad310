"""Outlines of the formats whose items have parts of their own. One module reads each format."""
