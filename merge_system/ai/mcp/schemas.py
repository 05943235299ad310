"""The tools as an agent sees them. Each docstring is sent as a description, and the fields are the schema."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

_MAX_TEXT = 1_000_000

# The ref goes into the commit's subject, and git's wider syntax, such as `^{/text}`, could carry a trailer there.
Ref = Annotated[str, Meta(pattern=r"^\w[\w./+@~^-]*(?![\s\S])", max_length=200, description="Such as upstream/main")]
Name = Annotated[str, Meta(max_length=4096)]
Cursor = Annotated[str, Meta(max_length=40, description="The `cursor` of the page before")]
Text = Annotated[str, Meta(max_length=_MAX_TEXT)]
Version = Literal["base", "fork", "upstream", "result"]


class Call(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class PlanMerge(Call, frozen=True):
    """Dry run of merging `ref`: the verdict, questions and vetoes. Runs no gate, and changes nothing."""

    ref: Ref
    cursor: Cursor = ""


class Begin(Call, frozen=True):
    """Start merging `ref` into this branch, and list what is open. Writes files and runs gates; never commits."""

    ref: Ref


class ListOpen(Call, frozen=True):
    """List the open questions and vetoes, yours first. Those with `for_person` you cannot settle."""

    cursor: Cursor = ""


class ReadQuestion(Call, frozen=True):
    """Read one open file: options, recommendation, each side's commits, its conflicts and its findings."""

    path: Name
    cursor: Cursor = ""


class ReadLines(Call, frozen=True):
    """Read lines of one version of an open file. `result` is the merged file as it is now."""

    path: Name
    version: Version = "result"
    start: Annotated[int, Meta(ge=1)] = 1
    count: Annotated[int, Meta(ge=1, le=1000)] = 200


class Replacement(Struct, frozen=True, forbid_unknown_fields=True):
    """`old` must occur exactly once in the file."""

    old: Annotated[str, Meta(min_length=1, max_length=_MAX_TEXT)]
    new: Text


Conflicts = Annotated[tuple[Text, ...], Meta(description="Whole lines for each conflict, in order; no context")]
Replacements = Annotated[tuple[Replacement, ...], Meta(max_length=200, description="Made in order, after the rest")]
Reason = Annotated[str, Meta(min_length=1, max_length=500, description="Why; a person reads it, and it is committed")]


class FileEdit(Struct, frozen=True, forbid_unknown_fields=True):
    """Another file that the proposal changes. `content` is only for a new one."""

    path: Name
    conflicts: Conflicts = ()
    replacements: Replacements = ()
    content: Text | None = None


class Explanation(Struct, frozen=True, forbid_unknown_fields=True):
    """A finding that is meant, by the `id` that an objection gave."""

    id: Annotated[str, Meta(max_length=40)]
    reason: Reason


class Propose(Call, frozen=True):
    """Propose a result for `path`, or one `answer` for a `group`; also to repair a veto, or to revise your own. The
    scanners try it first: if they object, nothing is written and you get the findings. Keep both sides' changes where
    both still apply. Where one must go, or is obsolete, send the proposal again with that finding in `explain`: it
    becomes a choice, which a person confirms. Never keep both only to pass."""

    reason: Reason
    path: Name = ""
    group: Name = ""
    conflicts: Conflicts = ()
    answer: Annotated[
        str, Meta(max_length=400, description="An option; or a word for each conflict, as in fork,both; or reset")
    ] = ""
    replacements: Replacements = ()
    also: Annotated[tuple[FileEdit, ...], Meta(max_length=100)] = ()
    explain: Annotated[tuple[Explanation, ...], Meta(max_length=2000)] = ()


class Fix(Call, frozen=True):
    """Make the repairs that the vetoes in `path` offer as `fix`. The scanners try each first."""

    path: Name


class Verify(Call, frozen=True):
    """Run the scanners and gates on the merge in progress: vetoes, warnings, and what could not be checked."""

    cursor: Cursor = ""


class Impact(Call, frozen=True):
    """Which interfaces one side changed that the other uses, and where. Filter by a path, a name, or both."""

    path: Name = ""
    name: Name = ""
    cursor: Cursor = ""


class Finish(Call, frozen=True):
    """Commit the merge if all is clear and you are trusted to. Otherwise it is left for a person."""
