"""The fork's settings, and the strict reading of the YAML that people write."""
