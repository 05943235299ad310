"""The least that a model needs to know about a conflict or a merged file."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import product

from merge_system.ai.conflict_commits import conflict_commits
from merge_system.ai.guardrails import why_unfit, why_withheld
from merge_system.ai.model.replies import fenced
from merge_system.decide.decisions import Plan
from merge_system.decide.question_details import commits_behind
from merge_system.decide.questions import Question
from merge_system.errors import InvalidDocument
from merge_system.git import trailers
from merge_system.git.history import Commit
from merge_system.git.objects import Entry
from merge_system.git.versions import Version, file_versions
from merge_system.plan.sides import SIDE_NAMES, SIDES, Side, other
from merge_system.plan.survey import FileChange
from merge_system.syntax.keywords import KEYWORDS
from merge_system.syntax.languages import language_of
from merge_system.syntax.tree import Document, Node
from merge_system.text.diff import split_lines, word_set
from merge_system.text.display import block
from merge_system.text.draft import Draft, Region
from merge_system.text.editing import editable
from merge_system.text.patch import make_patch
from merge_system.text.secrets import find_secrets

MAX_CHARACTERS = 24_000
MAX_EXECUTOR_CHARACTERS = 48_000
_DIFFS_CHARACTERS = 8_000
_LEAST_CONTEXT = 4
_MOST_CONTEXT = 40
_COMMITS = 3
_MESSAGE_CHARACTERS = 300
_SIGNATURES = 5
_DECISIONS = 3
_CALLED = re.compile(rb"(\w{3,})\(")


def quoted(title: str, text: str | bytes) -> str:
    return f"{title}:\n{fenced(editable(text) if isinstance(text, bytes) else block(text))}\n\n"


def shown_patch(path: str, old: bytes, new: bytes) -> str:
    return editable(make_patch(path, old, new))


def _quoted_region(region: Region) -> str:
    return quoted("BASE", region.base) + quoted("FORK", region.fork) + quoted("UPSTREAM", region.upstream)


def _quoted_patch(title: str, old: Version, new: Version) -> str:
    _header, marker, hunks = make_patch("file", old.content, new.content).partition(b"@@")
    return quoted(title, marker + hunks)


def _definitions(path: str, content: bytes, holding: range) -> Iterator[Node]:
    """The definitions that enclose a range of bytes, outermost first."""
    language = language_of(path)
    node = Document(language, content).root if language else None
    while node:
        node = next(
            (child for child in node.children if child.start <= holding.start and holding.stop <= child.end), None
        )
        if node and node.role and node.role.kind in ("definition", "member", "entry"):
            yield node


class Briefs:
    """Writes the part of a prompt that describes a file."""

    def __init__(self, plan: Plan) -> None:
        self._plan, self._survey = plan, plan.survey

    def background(self, change: FileChange) -> str:
        text = quoted("File", change.path)
        for side in SIDES:
            commits = commits_behind(self._survey, change, side)[:_COMMITS]
            messages = [f"{commit.date}: {_without_trailers(commit.message)}" for commit in commits]
            text += self._listed(f"Commit messages of {side}", messages)
        return text + self._decisions_on(change)

    def _decisions_on(self, change: FileChange) -> str:
        return self._listed("Earlier decisions on this file", self._earlier.get(change.path, [])[:_DECISIONS])

    def for_executor(self, change: FileChange, draft: Draft) -> str:
        """All of a file's conflicts. Where room is short, the commits' diffs go first, and then most of the context."""
        head = quoted("File", change.path) + self._decisions_on(change)
        commits = {side: conflict_commits(self._survey, change, draft, side) for side in SIDES}
        for most_context in (_MOST_CONTEXT, _LEAST_CONTEXT):
            conflicts = ""
            for index, region in enumerate(draft.regions):
                behind = [f"{side}: {_name(commit)}" for side in SIDES for commit in commits[side][index][:_COMMITS]]
                conflicts += f"# Conflict {index + 1}\n\n" + self._listed("Commits behind it", behind)
                conflicts += self._conflict(change.path, draft, region, most_context)
            if len(head + conflicts) <= MAX_EXECUTOR_CHARACTERS:
                break
        room = min(MAX_EXECUTOR_CHARACTERS - len(head + conflicts), _DIFFS_CHARACTERS)
        return head + self._commit_diffs(change, draft, commits, room) + conflicts

    def _conflict(self, path: str, draft: Draft, region: Region, most_context: int) -> str:
        before, after = self._surroundings(path, draft, region, most_context)
        return "".join(
            (
                self._listed("Related signatures, as they are after the merge", self._signatures(path, region)),
                quoted("Code before the conflict", before),
                quoted("Code after the conflict", after),
                _quoted_region(region),
            )
        )

    def _commit_diffs(
        self, change: FileChange, draft: Draft, commits: Mapping[Side, list[list[Commit]]], room: int
    ) -> str:
        """As many as fit in `room`. Each conflict's most telling commits come before any one's second."""
        wanted: dict[tuple[Side, Commit], set[bytes]] = {}
        for rank, side in product(range(_COMMITS), SIDES):
            for region, found in zip(draft.regions, commits[side], strict=True):
                if rank < len(found):
                    wanted.setdefault((side, found[rank]), set()).update(split_lines(region.marked()))
        text = ""
        for (side, commit), lines in wanted.items():
            shown = self._commit_diff(change, side, commit, lines)
            if len(text) + len(shown) <= room:
                text += shown
        return text

    def _commit_diff(self, change: FileChange, side: Side, commit: Commit, conflicting: set[bytes]) -> str:
        """The commit's message, and what it did to this file. Of a long diff, the parts that have conflicting lines."""
        by_name = self._survey.history[side].touches(change.names)
        touches = [touch for made in by_name.values() for touch in made if touch.commit == commit]
        # A rename is a deletion under one of the file's names, and an addition under another.
        old = self._survey.blobs.content(next((touch.old for touch in touches if touch.old), None))
        new = self._survey.blobs.content(next((touch.new for touch in touches if touch.new), None))
        # A version in between may hold a secret that neither side has any more.
        if why_unfit([old, new]):
            return ""
        _header, *sections = re.split(rb"(?m)^(?=@@ )", make_patch("file", old, new))
        if sum(map(len, sections)) > _DIFFS_CHARACTERS // 4:
            lines = {line for line in conflicting if word_set(line)}
            sections = [part for part in sections if any(line[1:] in lines for line in split_lines(part))]
        title = f"Commit {commit.oid[:10]} of {side}"
        return self._listed(title, [_without_trailers(commit.message)]) + quoted("Its diff", b"".join(sections))

    def deletion(self, question: Question) -> str:
        change = question.file.change
        keeper: Side = "fork" if change.fork else "upstream"
        versions = file_versions(self._survey.blobs, change.versions)
        kept = versions.fork if change.fork else versions.upstream
        text = self.background(change)
        text += f"It was deleted by {SIDE_NAMES[other(keeper)]}. KEEP takes {SIDE_NAMES[keeper]}'s version.\n\n"
        text += quoted("Its first lines", b"".join(split_lines(kept.content)[:_MOST_CONTEXT]))
        return text + _quoted_patch(f"What {SIDE_NAMES[keeper]} changed", versions.base, kept)

    def binary(self, change: FileChange) -> str:
        """Names and history alone. The content is never read."""
        lacking = [f"It was deleted by {SIDE_NAMES[side]}. " for side in SIDES if change.entry(side) is None]
        return f"{self.background(change)}{''.join(lacking)}It is a binary file, whose content cannot be shown.\n\n"

    def conflicts(self, change: FileChange, draft: Draft) -> str:
        return self.background(change) + "".join(map(_quoted_region, draft.regions))

    def changes(self, change: FileChange, result: Entry | None) -> str:
        """Each side's patch, and the result's if there is one."""
        versions = file_versions(self._survey.blobs, change.versions, result)
        text = self.background(change)
        text += _quoted_patch("What the fork changed", versions.base, versions.fork)
        text += _quoted_patch("What upstream changed", versions.base, versions.upstream)
        if result:
            text += _quoted_patch("What the merge changes, from the same base", versions.base, versions.result)
        return text

    @staticmethod
    def _listed(title: str, items: Sequence[str]) -> str:
        shown = [item[:_MESSAGE_CHARACTERS] for item in items if not any(find_secrets(item.encode(errors="replace")))]
        return quoted(title, "".join(f"- {item}\n" for item in shown)) if shown else ""

    @cached_property
    def _earlier(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for commit in self._survey.history["fork"].commits:
            with suppress(InvalidDocument):
                for path, answer in trailers.read(commit.message)[0].items():
                    if answer.source == "person":
                        found.setdefault(path, []).append(f"{commit.date}: {answer.choice}. {answer.reason}".strip())
        return found

    @staticmethod
    def _surroundings(path: str, draft: Draft, region: Region, most: int) -> tuple[bytes, bytes]:
        """The rest of the definition that holds the conflict. Other conflicts are shown as the fork has them."""
        place = next(index for index, chunk in enumerate(draft.chunks) if chunk is region)
        head = Draft(draft.chunks[:place]).render(lambda other: other.fork)
        tail = Draft(draft.chunks[place + 1 :]).render(lambda other: other.fork)
        above, below = _lines_of_definition(path, head, region.fork, tail)
        earlier, later = split_lines(head), split_lines(tail)
        # Of a long definition, the first line is shown too.
        heading = [earlier[-above], b"[...]\n"] if above > most else []
        above = min(max(above, _LEAST_CONTEXT), most)
        below = min(max(below, _LEAST_CONTEXT), most)
        return b"".join(heading + earlier[-above:]), b"".join(later[:below])

    @cached_property
    def _changed_lines(self) -> dict[bytes, list[tuple[str, bytes]]]:
        """For each name, the files and lines in which a side has written it before a bracket."""
        blobs, tree = self._survey.blobs, self._plan.tree
        changes = [file.change for file in self._plan.files.values() if file.nature == "text" and not file.sensitive]
        changes = [change for change in changes if language_of(change.path) and change.base and change.merged]
        blobs.prefetch(entry for change in changes for entry in (change.base, tree.get(change.path)))
        found: dict[bytes, list[tuple[str, bytes]]] = {}
        for change in changes:
            versions = file_versions(blobs, change.versions, tree.get(change.path))
            added = set(split_lines(versions.result.content)) - set(split_lines(versions.base.content))
            for line in sorted(added):
                for name in _CALLED.findall(line[:_MESSAGE_CHARACTERS])[:2]:
                    found.setdefault(name, []).append((change.path, line))
        return found

    def _signatures(self, path: str, region: Region) -> list[str]:
        """The signatures of what the conflict calls, where the merge changes them."""
        sides = region.fork + region.upstream
        found = []
        for name in sorted(set(_CALLED.findall(sides)) - KEYWORDS):
            # A definition is usually indented less than a call.
            likeliest = sorted(self._changed_lines.get(name, ()), key=lambda item: _indentation(item[1]))
            for home, line in likeliest[:_SIGNATURES]:
                if home == path and line in sides:
                    continue
                if self._is_definition(home, line, name) and not why_withheld(self._plan, home):
                    found.append(f"{home}: {line.decode(errors='replace').strip()}")
                    break
        return found[:_SIGNATURES]

    def _is_definition(self, path: str, line: bytes, name: bytes) -> bool:
        content = Version(self._survey.blobs, self._plan.tree.get(path)).content
        start = content.find(line) + line.find(name)
        for node in _definitions(path, content, range(start, start + len(name))):
            # A later use of the name in its own definition is a recursive call.
            if node.role and name in word_set(node.role.name) and start <= node.source.find(name + b"(", node.start):
                return True
        return False


def _indentation(text: bytes) -> int:
    return len(text) - len(text.lstrip())


def _lines_of_definition(path: str, head: bytes, middle: bytes, tail: bytes) -> tuple[int, int]:
    """How many lines above and below `middle` belong to the innermost definition that starts above it."""
    text = head + middle + tail
    indent = _indentation(middle)
    inside = range(len(head) + indent, len(head) + max(indent, len(middle.rstrip())))
    for node in reversed(list(_definitions(path, text, inside))):
        if above := text.count(b"\n", node.start, len(head)):
            return above, text.count(b"\n", len(head) + len(middle), node.end + 1)
    return 0, 0


def _name(commit: Commit) -> str:
    return f"{commit.oid[:10]} {commit.subject}"


def _without_trailers(message: str) -> str:
    """They hold people's addresses, and say nothing of the change."""
    return re.sub(r"(?m)^[A-Z][\w]*-[\w-]+: .*\n?", "", message).strip()
