"""The machine: processes, cores, the cache folder and installed packages."""
