"""A side's commit as an agent is shown it: its message, and its diff without the withheld files."""

from typing import NamedTuple

from merge_system.ai.guardrails import why_unfit
from merge_system.ai.mcp.paging import Data, cut, page, present
from merge_system.ai.mcp.permissions import takes_only_a_side
from merge_system.ai.mcp.redaction import Redactor, shown_text
from merge_system.ai.mcp.schemas import ReadCommit
from merge_system.decide.decisions import Plan
from merge_system.decide.review import Review
from merge_system.errors import MergeError
from merge_system.git.history import Commit
from merge_system.git.objects import Entry, diff_trees
from merge_system.git.repo import decode, encode
from merge_system.plan.sides import SIDES, Side
from merge_system.plan.survey import Survey
from merge_system.text.display import block
from merge_system.text.editing import shown_lines
from merge_system.text.patch import make_patch
from merge_system.text.secrets import mask_secrets

_MAX_MESSAGE = 3000
_MAX_PIECE = 5000
_MAX_LINE = 1000
_MAX_FILES = 200


class _File(NamedTuple):
    path: str
    old_path: str
    old: Entry | None
    new: Entry | None


def read_commit(review: Review, asked: ReadCommit) -> Data:
    plan = review.plan
    redactor = Redactor(plan, review.result)
    side, commit = _find(plan.survey, asked.commit)
    files = _files_of(plan.survey, side, commit)
    wanted = files
    if asked.path:
        names = plan.files[asked.path].change.names if asked.path in plan.files else [asked.path]
        wanted = [file for file in files if file.path in names or file.old_path in names]
    is_elsewhere = not wanted and bool(asked.path)
    if is_elsewhere:
        wanted = files
    # A commit may change thousands of files. Those with a question are the likeliest to be wanted.
    wanted = sorted(wanted, key=lambda file: file.path not in plan.questions)
    shown = wanted[:_MAX_FILES]
    redactor.prefetch(file.path for file in shown)
    plan.survey.blobs.prefetch(entry for file in shown for entry in (file.old, file.new))
    pieces = [piece for file in shown for piece in _pieces(plan.survey, redactor, file)]
    listed = page(pieces, dict, asked.cursor, (commit.oid, asked.path, len(pieces)))
    if asked.cursor:
        return listed
    about: Data = {"commit": commit.oid, "side": side, "author": shown_text(commit.author), "date": commit.date}
    about |= {"message": _message(plan, redactor, commit, files), "files": len(files)}
    if is_elsewhere:
        about["note"] = "it changes no file under that name, so all its files follow"
    return about | present(files_left_out=len(wanted) - len(shown)) | listed


def _find(survey: Survey, start: str) -> tuple[Side, Commit]:
    """Only the two sides' own commits, so that no stash, other branch or older history can be read."""
    for side in SIDES:
        for commit in survey.history[side].commits:
            if commit.oid.startswith(start) and commit.parents:
                return side, commit
    raise MergeError("that is none of the commits that the fork or upstream has made since the base.")


def _files_of(survey: Survey, side: Side, commit: Commit) -> list[_File]:
    """Compared with its first parent, and under the fork's paths."""
    touches = {path: made[0] for path, made in survey.history[side].touches_by([commit]).items()}
    prefix = survey.sides.prefix if side == "upstream" else ""
    renames = diff_trees(survey.repo, commit.parents[0], commit.oid, renames=True).renames
    old_paths = {prefix + new: prefix + old for old, new in renames.items()}
    files = []
    for path in sorted(touches.keys() - old_paths.values()):
        old_path = old_paths.get(path, path)
        files.append(_File(path, old_path, touches[old_path].old, touches[path].new))
    return files


def _why_withheld(survey: Survey, redactor: Redactor, file: _File) -> str | None:
    if reason := redactor.withheld(file.path) or redactor.withheld(file.old_path):
        return reason
    if file.path not in redactor.paths and file.old_path not in redactor.paths:
        # A later commit may have given it a name that is withheld.
        return "no version of this merge has a file of that name"
    contents = []
    for entry in filter(None, (file.old, file.new)):
        content = survey.blobs.read(entry)
        if content is None or not entry.is_file:
            return "it is a link, a submodule or too large"
        contents.append(content)
    return why_unfit(contents)


def _pieces(survey: Survey, redactor: Redactor, file: _File) -> list[Data]:
    """The file's diff, in parts that fit a page."""
    about: Data = {"path": shown_text(file.path)}
    if file.old_path != file.path:
        about["renamed_from"] = shown_text(file.old_path)
    if reason := _why_withheld(survey, redactor, file):
        return [about | {"withheld": reason}]
    old, new = (survey.blobs.content(entry) if entry else None for entry in (file.old, file.new))
    parts = [""]
    for line in shown_lines(make_patch(file.path, old, new)):
        if len(parts[-1]) > _MAX_PIECE:
            parts.append("")
        parts[-1] += cut(line, _MAX_LINE) + "\n"
    return [about | {"diff": part} for part in parts]


def _message(plan: Plan, redactor: Redactor, commit: Commit, files: list[_File]) -> str:
    """A message that is about withheld files may say what they hold."""
    if files and all(redactor.withheld(file.path) and not takes_only_a_side(plan, file.path) for file in files):
        return "[withheld: the commit changes only withheld files]"
    subject, *body = cut(block(decode(mask_secrets(encode(commit.message)))), _MAX_MESSAGE).strip().split("\n")
    return "\n".join([subject, *("[withheld]" if redactor.withheld_message(line) else line for line in body)])
