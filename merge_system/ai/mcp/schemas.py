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
    """List the open questions and vetoes, yours first. Those with `for_person` you cannot settle. `results` has the
    files that you have written, with their choices that wait for a person; `only_results` pages through those."""

    cursor: Cursor = ""
    only_results: bool = False


class ReadQuestion(Call, frozen=True):
    """Read an open file, or one of your results: its conflicts, each with the commits behind it on both sides; the
    options and what each drops; and its findings. For a binary file: its names, sizes and history."""

    path: Name
    cursor: Cursor = ""


class ReadLines(Call, frozen=True):
    """Read lines of any file that is not withheld, in one version. `result` is the merged file as it is now, with
    what you have written. With `conflict`, it reads only that conflict's text, however long."""

    path: Name
    version: Version = "result"
    start: Annotated[int, Meta(ge=1)] = 1
    count: Annotated[int, Meta(ge=1, le=1000)] = 200
    conflict: Annotated[int, Meta(ge=0, description="A conflict's `number`")] = 0
    column: Annotated[int, Meta(ge=1, description="Where to begin each line, for one that was cut")] = 1


class Search(Call, frozen=True):
    """Find the lines that hold `text` in one version's files. Withheld files are not searched."""

    text: Annotated[str, Meta(min_length=1, max_length=500)]
    version: Version = "result"
    paths: Annotated[Name, Meta(description="A file, a folder or a pattern as in .gitignore, such as *.go")] = ""
    regex: Annotated[bool, Meta(description="`text` is a Python regular expression")] = False
    ignore_case: bool = False
    cursor: Cursor = ""


class FindName(Call, frozen=True):
    """Find where a function, class, field or other name is defined, called and used in one version. It reads syntax,
    so comments and strings do not count, but it lists all that have this name. For other files, use `search`."""

    name: Annotated[str, Meta(min_length=1, max_length=200, description="One word, without its module or class")]
    version: Version = "result"
    paths: Annotated[Name, Meta(description="As for `search`")] = ""
    cursor: Cursor = ""


class ReadCommit(Call, frozen=True):
    """Read the message and the diff of a commit that one side has made since the base, to learn its intent."""

    commit: Annotated[str, Meta(pattern=r"^[0-9a-f]{7,64}$", description="Its id, or the start of it")]
    path: Annotated[Name, Meta(description="Only this file's diff")] = ""
    cursor: Cursor = ""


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
    """Propose a result for `path`, or one `answer` for a `group`; also to repair a veto or a failed gate, with `also`
    for further files, or to revise your own result. Write what the maintainers would: combine two changes that both
    still apply, and choose a side where they contradict or one is obsolete. Never keep both only to pass. The
    scanners try it first: if they object, nothing is written. If what they found is meant, send the same proposal
    again with each id of `may_explain` in `explain`. It becomes a choice, which a person confirms."""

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
    """Run the scanners and gates on the merge in progress: vetoes, the gates' errors and failed tests, warnings,
    choices, and what could not be checked."""

    cursor: Cursor = ""


class Impact(Call, frozen=True):
    """Which interfaces one side changed that the other uses, and where. Filter by a path, a name, or both.
    For any other name, use `find_name`."""

    path: Name = ""
    name: Name = ""
    cursor: Cursor = ""


class Finish(Call, frozen=True):
    """Commit the merge if all is clear and you are trusted to. Otherwise it is left for a person."""
