"""Running the scanners over a result."""
