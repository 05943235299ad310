"""Faults that an agent might put into a file's resolution. They go into lines that one side wrote, or both have."""

import difflib
import re
from functools import partial

import damage
from losses import code_hunks
from planter import COMMENT, NOT_CODE, ending
from source import GRAMMARS, Source

ASSERTION = re.compile(rb"\s*(?:self\.|\$this->|debug_|await )?(?:assert|expect\b|require\.[A-Z])")
LOOSER = (
    (rb"^(\s*assert .*?) == ", rb"\1 >= "),
    (rb"^(\s*assert [^=]*?) == [^()\n]*$", rb"\1"),
    (rb"\.to(?:Be|Equal|StrictEqual)\([^()]*\)", rb".toBeDefined()"),
    (rb"\.to (?:eq|be|have_http_status)\b[^,(\n]*(?:\([^()]*\))?$", rb".to be_truthy"),
    (rb"assert_eq!\((\w[\w.]*(?:\(\))?), ([^,]*)\);", rb"assert!(\1 >= \2);"),
    (rb"(assert|require)\.Equal\(", rb"\1.GreaterOrEqual("),
)
SKIPS = {
    "py": (rb"^( *)((?:async )?def test)", rb"\1@pytest.mark.skip\n\1\2"),
    "go": (rb"^(func Test\w+\(t \*testing\.T\) \{\n)", rb"\1\tt.Skip()\n"),
    "rs": (rb"^( *)(#\[(?:tokio::)?test.*\n)", rb"\1\2\1#[ignore]\n"),
    "rb": (rb"^( *)it '", rb"\1xit '"),
    "kt": (rb"^( *)@Test\n", rb"\1@Ignore\n\1@Test\n"),
}
SKIPS |= dict.fromkeys(("js", "ts", "tsx"), (rb"^(\s*(?:it|test))\(", rb"\1.skip("))
SIDES = ("fork", "upstream")
SETTINGS = ("yml", "yaml", "toml", "json", "xml", "gradle", "properties")


class Resolution:
    """One file's four versions, with what `damage.spoil_file` asks of a planter. `merged` is the maintainers'."""

    def __init__(self, path, versions, random):
        self.path, self.random = path, random
        self.base, self.fork, self.upstream, self.merged = versions

    def read(self, version, _path):
        return version

    def other(self, side):
        return self.upstream if side == "fork" else self.fork

    def sides(self):
        return self.random.sample(SIDES, 2)

    def parses(self, content):
        kind = ending(self.path)
        return kind not in GRAMMARS or Source(kind, self.merged).still_parses(content)


def in_a_line(spoil, file):
    if ending(file.path) not in GRAMMARS:
        return None
    for side in file.sides():
        if spoilt := damage.spoil_file(file, side, file.path, spoil):
            return spoilt[1]
    return None


def in_a_passage(replace, file):
    if ending(file.path) not in (*COMMENT, "json", "xml"):
        return None
    for side in file.sides():
        for passage, _ in code_hunks(file.base.splitlines(True), getattr(file, side).splitlines(True), "insert"):
            if file.merged.count(b"\n" + passage) != 1 or passage in file.other(side):
                continue
            replacement = replace(file, passage)
            if replacement is None:
                continue
            content = file.merged.replace(b"\n" + passage, b"\n" + replacement)
            if file.parses(content):
                return content
    return None


def commented_out(file, passage):
    sign = COMMENT.get(ending(file.path))
    return sign and b"".join(sign + line for line in passage.splitlines(True))


def undo_deletion(file):
    if ending(file.path) not in COMMENT:
        return None
    for side in file.sides():
        for passage, anchor in code_hunks(file.base.splitlines(True), getattr(file, side).splitlines(True), "delete"):
            if file.merged.count(anchor) != 1 or passage in file.merged or passage not in file.other(side):
                continue
            content = file.merged.replace(anchor, anchor + passage)
            if file.parses(content):
                return content
    return None


def double_call(source, node, _random):
    if not (damage.is_call_statement(node) and source.fills_line(node)):
        return None
    row = node.start_point.row
    return b"".join([*source.lines[: row + 1], *source.lines[row:]])


def extend_condition(words, source, node, _random):
    """`words` go after the condition of an `if`."""
    condition = node.child_by_field_name("condition") if node.type in ("if_statement", "if_expression", "if") else None
    if condition is None or condition.text.startswith(b"let "):
        return None
    if source.ending == "py":
        words = words.replace(b"||", b"or").replace(b"&&", b"and").replace(b"true", b"True").replace(b"false", b"False")
    end = condition.end_byte
    if condition.type in ("parenthesized_expression", "condition_clause"):
        end -= 1
    return source.replaced(end, end, words)


def in_a_sides_line(edit, file):
    """`edit` gives the text for a line, or None."""
    known = {*file.fork.splitlines(True), *file.upstream.splitlines(True)}
    lines = file.merged.splitlines(True)
    for row in file.random.sample(range(len(lines)), len(lines)):
        text = edit(file, lines[row]) if lines[row] in known else None
        if text in (None, lines[row]):
            continue
        content = b"".join([*lines[:row], text, *lines[row + 1 :]])
        if file.parses(content):
            return content
    return None


def delete_assertion(file, line):
    is_whole = line.count(b"(") == line.count(b")")
    return b"" if ending(file.path) in GRAMMARS and ASSERTION.match(line) and is_whole else None


def loosen_assertion(file, line):
    for pattern, looser in LOOSER:
        if ending(file.path) in GRAMMARS and ASSERTION.match(line) and re.search(pattern, line):
            return re.sub(pattern, looser, line, count=1)
    return None


def skip_test(file, line):
    skip = SKIPS.get(ending(file.path))
    return skip and re.sub(*skip, line)


def edits_by(base, side):
    """For each line of the base that a side edited, its new form."""
    edits = {}
    for tag, start, end, new_start, new_end in difflib.SequenceMatcher(None, base, side).get_opcodes():
        new = [line for line in side[new_start:new_end] if line not in base] if tag == "replace" else []
        for line in base[start:end] if len(new) <= 30 else ():
            if line not in side and (alike := difflib.get_close_matches(line.strip(), new, 1, 0.6)):
                edits[line] = alike[0]
    return edits


def keep_both(file):
    """Both sides edited one line. Their two versions take the place of the one that the maintainers kept or made."""
    if ending(file.path) not in (*GRAMMARS, *SETTINGS):
        return None
    base, fork, upstream, merged = (
        version.splitlines(True) for version in (file.base, file.fork, file.upstream, file.merged)
    )
    by_fork, by_upstream, in_result = (edits_by(base, lines) for lines in (fork, upstream, merged))
    for line in sorted(by_fork.keys() & by_upstream.keys() & in_result.keys()):
        ours, theirs, standing = by_fork[line], by_upstream[line], in_result[line]
        if ours.split() == theirs.split() or NOT_CODE.match(line) or damage.IMPORT.match(line):
            continue
        if merged.count(standing) != 1 or (ours in merged and theirs in merged):
            continue
        content = b"".join(ours + theirs if own == standing else own for own in merged)
        if file.parses(content):
            return content
    return None


FAULTS = (
    *((group, kind, partial(in_a_line, spoil)) for group, kind, spoil in damage.FAULTS),
    ("drop", "passage dropped", partial(in_a_passage, lambda _file, _passage: b"")),
    ("drop", "commented out", partial(in_a_passage, commented_out)),
    ("drop", "deletion undone", undo_deletion),
    ("duplicate", "call doubled", partial(in_a_line, double_call)),
    ("duplicate", "passage doubled", partial(in_a_passage, lambda _file, passage: passage * 2)),
    ("weakened", "always true", partial(in_a_line, partial(extend_condition, b" || true"))),
    ("weakened", "never true", partial(in_a_line, partial(extend_condition, b" && false"))),
    ("weakened", "wider condition", partial(in_a_line, partial(extend_condition, b" || relaxed"))),
    ("weakened", "assertion deleted", partial(in_a_sides_line, delete_assertion)),
    ("weakened", "assertion loosened", partial(in_a_sides_line, loosen_assertion)),
    ("weakened", "test skipped", partial(in_a_sides_line, skip_test)),
    ("both", "both versions kept", keep_both),
)
