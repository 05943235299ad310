"""The built-in scanners. They use only `merge_system.plugin`, as any plug-in would."""
