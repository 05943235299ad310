"""A series is one command's work that takes several runs, such as a rebase. It keeps a record while it is open."""

from typing import Literal, get_args

from merge_system.apply.state import record_path
from merge_system.errors import MergeError
from merge_system.git.repo import Repo

Kind = Literal["rebase", "step", "carry"]


def record_name(kind: Kind) -> str:
    return f"{kind}.json"


def open_kind(repo: Repo) -> Kind | None:
    kinds: tuple[Kind, ...] = get_args(Kind)
    for kind in kinds:
        if record_path(repo, record_name(kind)).exists():
            return kind
    return None


def require_no_series(repo: Repo) -> None:
    if kind := open_kind(repo):
        name = "merge" if kind == "carry" else kind
        raise MergeError(f"a {name} is still in progress. Run `merge status`, then `merge resume` or `merge abort`.")
