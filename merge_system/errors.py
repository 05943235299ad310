class MergeError(Exception):
    """The command cannot run. The message names the cause and the remedy; the exit status is 2."""


class GitError(MergeError):
    """git refused or failed."""


class InvalidDocument(MergeError):
    """A config, sheet or stored record does not have the expected shape."""
