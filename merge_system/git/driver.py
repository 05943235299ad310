"""Setting a repository's default merge driver."""

from merge_system.git.merge import DRIVER_NAME
from merge_system.git.repo import Repo


def set_default_driver(repo: Repo, command: str) -> None:
    """As the default driver, it leaves every `merge=` attribute in force."""
    repo.run("config", "--local", f"merge.{DRIVER_NAME}.driver", command)
    repo.run("config", "--local", "merge.default", DRIVER_NAME)
    repo.forget_cached()


def unset_default_driver(repo: Repo) -> None:
    """Another program's driver stays."""
    repo.call("config", "--local", "--unset", "merge.default", f"^{DRIVER_NAME}$")
    repo.call("config", "--local", "--remove-section", f"merge.{DRIVER_NAME}")
    repo.forget_cached()
