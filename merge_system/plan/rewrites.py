"""The config's rewrites, such as a new product name, applied to upstream's side before the merge."""

from collections.abc import Sequence

from merge_system.config.settings import Rewrite
from merge_system.git.objects import Edits, Entry
from merge_system.plan.survey import Survey
from merge_system.text.diff import is_binary, split_lines
from merge_system.text.patterns import Expression, matcher


def rewritten(survey: Survey, rewrites: Sequence[Rewrite]) -> tuple[Edits, Edits]:
    """Edits to the base and to upstream. A line that the fork still has as it was is left alone."""
    expressions = [(rewrite.paths, *rewrite.as_expression()) for rewrite in rewrites]
    rules = [(matcher(paths), Expression(old.pattern), new) for paths, old, new in expressions]
    changes = [
        change
        for change in survey.files.values()
        if change.upstream and change.upstream.is_file and change.upstream != change.base
        if any(applies(change.path) for applies, _, _ in rules)
    ]
    blobs = survey.blobs
    blobs.prefetch(entry for change in changes for entry in change.versions)
    base: dict[str, Entry] = {}
    upstream: dict[str, Entry] = {}
    for change in changes:
        own = [(pattern, new) for applies, pattern, new in rules if applies(change.path)]
        spared = set(split_lines(blobs.read(change.fork) or b""))
        for edits, path, entry in (
            (base, change.base_path, change.base),
            (upstream, change.upstream_path, change.upstream),
        ):
            content = blobs.read(entry)
            if path and entry and content and not is_binary(content) and any(p.search(content) for p, _ in own):
                lines = (line if line in spared else _rewrite(line, own) for line in split_lines(content))
                edits[path] = blobs.add(b"".join(lines), entry.mode)
    return base, upstream


def _rewrite(line: bytes, rules: Sequence[tuple[Expression[bytes], bytes]]) -> bytes:
    for pattern, new in rules:
        line = pattern.sub(new, line)
    return line
