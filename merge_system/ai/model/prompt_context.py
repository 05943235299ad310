"""The least that a model needs to know about a conflict or a merged file."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property

from merge_system.ai.guardrails import why_withheld
from merge_system.decide.decisions import Plan
from merge_system.decide.question_details import commits_behind
from merge_system.errors import InvalidDocument
from merge_system.git import trailers
from merge_system.git.objects import Entry
from merge_system.plan.sides import SIDES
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
_LEAST_CONTEXT = 4
_MOST_CONTEXT = 40
_COMMITS = 3
_MESSAGE_CHARACTERS = 300
_SIGNATURES = 5
_DECISIONS = 3
_CALLED = re.compile(rb"(\w{3,})\(")


def quoted(title: str, text: str | bytes) -> str:
    """Behind a fence that nothing in the text can close."""
    text = editable(text) if isinstance(text, bytes) else block(text)
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    body = text.removesuffix("\n") + "\n" if text else ""
    return f"{title}:\n{fence}\n{body}{fence}\n\n"


def _definitions(path: str, content: bytes, holding: range) -> Iterator[Node]:
    """Those around these bytes, outermost first."""
    language = language_of(path)
    node = Document(language, content).root if language else None
    while node and (
        node := next((c for c in node.children if c.start <= holding.start and holding.stop <= c.end), None)
    ):
        if node.role and node.role.kind in ("definition", "member", "entry"):
            yield node


class Briefs:
    def __init__(self, plan: Plan) -> None:
        self._plan, self._survey = plan, plan.survey

    def background(self, change: FileChange) -> str:
        text = quoted("File", change.path)
        for side in SIDES:
            messages = [c.message.strip() for c in commits_behind(self._survey, change, side)[:_COMMITS]]
            text += self._listed(f"Commit messages of {side}", [_without_trailers(message) for message in messages])
        return text + self._listed("Earlier decisions on this file", self._earlier.get(change.path, [])[:_DECISIONS])

    def conflict(self, change: FileChange, draft: Draft, number: int) -> str:
        region = draft.regions[number]
        before, after = self._surroundings(change.path, draft, region)
        return "".join(
            (
                self.background(change),
                self._listed("Related signatures, as they are after the merge", self._signatures(change.path, region)),
                quoted("Code before the conflict", before),
                quoted("Code after the conflict", after),
                *(quoted(name.upper(), getattr(region, name)) for name in ("base", *SIDES)),
            )
        )

    def conflicts(self, change: FileChange, draft: Draft) -> str:
        texts = (quoted(name.upper(), getattr(region, name)) for region in draft.regions for name in ("base", *SIDES))
        return self.background(change) + "".join(texts)

    def changes(self, change: FileChange, result: Entry | None) -> str:
        """Each side's patch, and the result's if there is one."""
        base, *others = (self._survey.blobs.read(entry) or b"" for entry in (*change.versions, result))
        titles = ("What the fork changed", "What upstream changed", "What the merge changes, from the same base")
        patches = zip(titles, others[: 3 if result else 2], strict=False)
        return self.background(change) + "".join(
            quoted(title, b"".join(make_patch("file", base, text).partition(b"@@")[1:])) for title, text in patches
        )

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
    def _surroundings(path: str, draft: Draft, region: Region) -> tuple[bytes, bytes]:
        """The rest of the definition that holds the conflict. Other conflicts are shown as the fork has them."""
        place = next(index for index, chunk in enumerate(draft.chunks) if chunk is region)
        head, tail = (
            Draft(part).render(lambda own: own.fork) for part in (draft.chunks[:place], draft.chunks[place + 1 :])
        )
        text = head + region.fork + tail
        indent = len(region.fork) - len(region.fork.lstrip())
        inside = range(len(head) + indent, len(head) + max(indent, len(region.fork.rstrip())))
        spans = [
            (text.count(b"\n", node.start, len(head)), text.count(b"\n", len(head + region.fork), node.end + 1))
            for node in _definitions(path, text, inside)
        ]
        above, below = next((span for span in reversed(spans) if span[0] > 0), (0, 0))
        earlier, later = split_lines(head), split_lines(tail)
        heading = [earlier[-above], b"[...]\n"] if above > _MOST_CONTEXT else []
        above, below = (min(max(number, _LEAST_CONTEXT), _MOST_CONTEXT) for number in (above, below))
        return b"".join((*heading, *earlier[-above:])), b"".join(later[:below])

    @cached_property
    def _changed_lines(self) -> dict[bytes, list[tuple[str, bytes]]]:
        """For each name, the files and lines in which a side has written it before a bracket."""
        survey, found = self._survey, dict[bytes, list[tuple[str, bytes]]]()
        changes = [file.change for file in self._plan.files.values() if file.nature == "text" and not file.sensitive]
        changes = [change for change in changes if language_of(change.path) and change.base and change.merged]
        survey.blobs.prefetch(entry for change in changes for entry in (change.base, self._plan.tree.get(change.path)))
        for change in changes:
            old, new = (
                split_lines(survey.blobs.read(e) or b"") for e in (change.base, self._plan.tree.get(change.path))
            )
            for line in sorted(set(new) - set(old)):
                for name in _CALLED.findall(line[:_MESSAGE_CHARACTERS])[:2]:
                    found.setdefault(name, []).append((change.path, line))
        return found

    def _signatures(self, path: str, region: Region) -> list[str]:
        """Of what the conflict calls, where the merge changes them."""
        found = []
        for name in sorted(set(_CALLED.findall(region.fork + region.upstream)) - KEYWORDS):
            likeliest = sorted(self._changed_lines.get(name, ()), key=lambda item: len(item[1]) - len(item[1].lstrip()))
            for home, line in likeliest[:_SIGNATURES]:
                content = self._survey.blobs.read(self._plan.tree.get(home)) or b""
                at = content.find(line) + line.find(name)
                around = _definitions(home, content, range(at, at + len(name)))
                is_own = home == path and line in region.fork + region.upstream
                if (
                    not is_own
                    and any(_declares(node, name, at) for node in around)
                    and not why_withheld(self._plan, home)
                ):
                    found.append(f"{home}: {line.decode(errors='replace').strip()}")
                    break
        return found[:_SIGNATURES]


def _declares(node: Node, name: bytes, at: int) -> bool:
    return (
        node.role is not None and name in word_set(node.role.name) and at <= node.source.find(name + b"(", node.start)
    )


def _without_trailers(message: str) -> str:
    """They hold people's addresses, and say nothing of the change."""
    return re.sub(r"(?m)^[A-Z][\w]*-[\w-]+: .*\n?", "", message).strip()
