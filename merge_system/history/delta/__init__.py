"""`merge delta`: what the fork changes."""
