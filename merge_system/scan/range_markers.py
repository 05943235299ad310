"""Conflict markers that a range of commits adds, with or without a merge."""

import re
from collections.abc import Iterator, Mapping

from merge_system.git.attributes import read_attributes, with_attributes_of
from merge_system.git.objects import Tree, diff_trees, difference, find_entry
from merge_system.plan.file_kinds import file_type, path_words
from merge_system.plan.ranges import Range
from merge_system.plan.survey import Survey
from merge_system.plugin import Finding
from merge_system.syntax.languages import language_of
from merge_system.syntax.tree import Document, Node
from merge_system.text.diff import is_binary
from merge_system.text.markers import DEFAULT_SIZE, new_marker_line

_SAMPLE_WORDS = frozenset("test tests testdata spec fixture fixtures example examples doc docs patch diff".split())
_RULE = re.compile(rb"^=+(?=[ \t\r]*$)", re.MULTILINE)
_FENCED = re.compile(rb"^(```|~~~)[^\n]*\n.*?^\1", re.MULTILINE | re.DOTALL)


def new_markers(survey: Survey, result: Tree, found: Range) -> Iterator[Finding]:
    """The fork's side of `survey` is the range's base. What a merged commit has is ordinary text."""
    repo, blobs = survey.repo, survey.blobs
    changed = {path: entry for path, entry in difference(survey.fork, result).items() if entry and entry.is_file}
    with with_attributes_of(repo, found.base, survey.fork, blobs) as view:
        attributes = read_attributes(view, changed)
    blobs.prefetch(changed.values())
    marked = {}
    for path, entry in changed.items():
        content, size = blobs.content(entry), _marker_size(attributes.get(path, {}))
        if not is_binary(content) and new_marker_line(content, [], path, size):
            marked[path] = content, size
    if not marked:
        return
    renames = diff_trees(repo, found.base, found.end, renames=True).renames
    old_names = {new: old for old, new in renames.items()}
    for path, (content, size) in marked.items():
        old = survey.fork.get(old_names.get(path, path))
        parents = [blobs.content(old)]
        parents += [blobs.content(find_entry(repo, commit, path)) for commit in found.brought]
        if finding := _marker_finding(path, content, parents, size, is_new_file=old is None):
            yield finding


def _marker_size(attributes: Mapping[str, str]) -> int:
    setting = attributes.get("conflict-marker-size", "")
    return int(setting) if re.fullmatch(r"[1-9][0-9]{0,2}", setting) else DEFAULT_SIZE


def _marker_finding(path: str, content: bytes, parents: list[bytes], size: int, *, is_new_file: bool) -> Finding | None:
    """`parents` starts with the file as it was before the range."""
    if file_type(path) == "prose":
        parents = parents + _quoted_examples(content, parents[0])
    first = new_marker_line(content, parents, path, size)
    if not first:
        return None
    if line := new_marker_line(_without_quoted_rules(path, content), parents, path, size):
        # git leaves no conflict in a file that only one side has, so in a new test that is more likely input.
        is_sample = is_new_file and not _SAMPLE_WORDS.isdisjoint(path_words(path))
        message = "a conflict marker is left in the file"
        return Finding(path, message, "warning" if is_sample else "veto", line, "marker")
    if is_new_file:
        return None
    message = "a new row of `=` in a string or comment may be left from a conflict"
    return Finding(path, message, "warning", first, "quoted rule")


def _without_quoted_rules(path: str, content: bytes) -> bytes:
    """In a string or a comment, a row of `=` is ordinary text, such as a banner. The other markers are not."""
    language = language_of(path)
    if language is None or file_type(path) == "prose":
        return content
    root = Document(language, content).root
    return _RULE.sub(lambda rule: b"-" if _is_quoted(root, rule.start()) else rule[0], content)


def _is_quoted(root: Node, offset: int) -> bool:
    node: Node | None = root
    while node is not None:
        if node.is_literal or node.is_comment:
            return True
        node = next((child for child in node.children if child.start <= offset < child.end), None)
    return False


def _quoted_examples(content: bytes, old: bytes) -> list[bytes]:
    """The fenced blocks of a page that has gained some, if they are new text throughout."""
    blocks = [found[0] for found in _FENCED.finditer(content)]
    if len(blocks) <= len(_FENCED.findall(old)):
        return []
    known = {line for line in old.split(b"\n") if line.strip()}
    return [block for block in blocks if known.isdisjoint(block.split(b"\n")[1:-1])]
