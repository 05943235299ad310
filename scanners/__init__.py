"""The built-in scanners. What several of them need is in `merge_system.analysis` and `merge_system.scan`."""
