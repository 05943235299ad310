"""The built-in parsers of tool output. Each is a plug-in like any other."""
