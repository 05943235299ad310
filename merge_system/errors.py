class MergeError(Exception):
    """The command cannot run. The message names the cause and the remedy; the exit status is 2."""


class GitError(MergeError):
    """git refused or failed."""


class InvalidDocument(MergeError):
    """A config, sheet or stored record does not have the expected shape."""


class NotARepository(MergeError):
    """git finds no repository that it may use."""

    def __init__(self, git_said: str) -> None:
        super().__init__(f"{git_said}\nRun merge inside a git repository, or pass -C DIR.")
        self.cause = git_said.partition("\n")[0].removeprefix("fatal: ")
