"""What Tab offers for a parameter. Each public function is a `shell_complete` callback for click.

They read only refs and the decision sheet, and never plan a merge.
"""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from click import Context, Parameter

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

    from merge_system.git.repo import Repo


def files(ctx: Context, param: Parameter, typed: str) -> list[CompletionItem]:
    from click.shell_completion import CompletionItem

    return [CompletionItem(typed, type="file")]


def folders(ctx: Context, param: Parameter, typed: str) -> list[CompletionItem]:
    from click.shell_completion import CompletionItem

    return [CompletionItem(typed, type="dir")]


def refs(ctx: Context, param: Parameter, typed: str) -> list[CompletionItem]:
    """Also the end of a range, after `..`."""
    from merge_system.git.refs import ref_names

    start, dots, _ = typed.rpartition("..")
    return _matching(typed, {start + dots + name: "" for name in (*ref_names(_repo(ctx)), "HEAD")})


def ref_then_files(ctx: Context, param: Parameter, typed: str) -> list[CompletionItem]:
    return files(ctx, param, typed) if ctx.params["words"] else refs(ctx, param, typed)


def remotes(ctx: Context, param: Parameter, typed: str) -> list[CompletionItem]:
    from merge_system.git.remotes import remote_names

    return _matching(typed, dict.fromkeys(remote_names(_repo(ctx)), ""))


def questions(ctx: Context, param: Parameter, typed: str) -> list[CompletionItem]:
    paths, groups = {}, {}
    for entry in _sheet(ctx, "questions"):
        if "group" in entry:
            groups[entry["group"]] = "a group"
        for row in entry.get("files", [entry]):
            paths[row["path"]] = row.get("why", "")
    return _matching(typed, _as_typed(ctx, paths, typed) | groups)


def answers(ctx: Context, param: Parameter, typed: str) -> list[CompletionItem]:
    from merge_system.decide.conflict_answers import PICKS

    earlier, comma, _ = typed.rpartition(",")
    if comma:
        return _matching(typed, {earlier + comma + pick: "" for pick in PICKS})
    name = ctx.params["path"].rstrip("/")
    found = {}
    for entry in _sheet(ctx, "questions"):
        for row in entry.get("files", [entry]):
            if name not in (".", entry.get("group")) and f"/{name}/" not in f"/{row['path']}/":
                continue
            if "conflicts" in row:
                found["both"] = found["both-reversed"] = ""
            for choice, drops in row["drops"].items():
                found[choice] = f"drops {drops}"
    found["edited"] = "the file as you have edited it"
    return _matching(typed, found)


def vetoes(ctx: Context, param: Parameter, typed: str) -> list[CompletionItem]:
    """Their ids. Once something is typed, their paths too."""
    given = ctx.params["ids"] or ()
    ids, paths = {}, {}
    for veto in _sheet(ctx, "vetoes"):
        if veto["id"] not in given:
            ids[veto["id"]] = f"{veto['path']}: {veto['message']}"
            paths[veto["path"]] = "all its vetoes"
    if not typed:
        return _matching(typed, ids)
    return _matching(typed, ids | _as_typed(ctx, paths, typed))


def fixes(ctx: Context, param: Parameter, typed: str) -> list[CompletionItem]:
    given = ctx.params["ids"] or ()
    offers = [offer for offer in _sheet(ctx, "fixes") if offer["id"] not in given]
    return _matching(typed, {offer["id"]: f"{offer['path']}: {offer['fix']}" for offer in offers})


def _matching(typed: str, descriptions: Mapping[str, str]) -> list[CompletionItem]:
    from click.shell_completion import CompletionItem

    return [CompletionItem(word, help=text) for word, text in descriptions.items() if word.startswith(typed)]


def _repo(ctx: Context) -> Repo:
    from merge_system.git.repo import open_repo

    return open_repo(ctx.params["folder"])


def _sheet(ctx: Context, section: str) -> list[dict[str, Any]]:
    # `load_sheet` would import the planner, and take several times as long.
    import yaml

    text = (_repo(ctx).git_dir / "merge-system" / "decisions.yaml").read_bytes()
    return list(yaml.load(text, yaml.CBaseLoader).get(section, ()))


def _as_typed(ctx: Context, paths: dict[str, str], typed: str) -> dict[str, str]:
    """Commands take a path from the current folder, or else from the top of the checkout."""
    here = Path(os.path.relpath(ctx.params["folder"].resolve(), _repo(ctx).cwd)).as_posix()
    from_here = {path.removeprefix(f"{here}/"): text for path, text in paths.items()}
    return from_here if any(path.startswith(typed) for path in from_here) else paths
