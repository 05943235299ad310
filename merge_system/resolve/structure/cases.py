"""The cases of a switch that no value can match both of, so that their order has no meaning."""

from merge_system.resolve.structure.items import Item, Items
from merge_system.text.regexes import lazy_regex

# In these, a label is compared for equality. Elsewhere it may be a class, of which a value can have several.
_FALLING_THROUGH = ("switch_case", "case_statement", "switch_section", "switch_block_statement_group")
_SEPARATE = ("expression_case", "match_arm")
_CONSTANT = rb"""(?:"[^"\n]*"|'[^'\n]*'|\d+|(?:\w+(?:\.|::))*[A-Z]\w*)"""
_LABEL = lazy_regex(rb"case (%b):(?!:)|(%b)(?:\([\w, ]*\)| \{[\w, .]*\})? =>" % (_CONSTANT, _CONSTANT))


def are_separate_cases(ours: Items, theirs: Items) -> bool:
    """Whether each has a constant label of its own, and none runs on into the next."""
    labels = [_label(item) for item in (*ours, *theirs)]
    if not ours or not theirs or None in labels or len(set(labels)) < len(labels):
        return False
    ends = [run[-1] for run in (ours, theirs)]
    above = [run[0].before for run in (ours, theirs)]
    return all(_stops(item) for item in (*ends, *above) if item and item.node.kind == ours[0].node.kind)


def _label(item: Item) -> bytes | None:
    node = item.node
    if node.kind not in (*_FALLING_THROUGH, *_SEPARATE):
        return None
    # The labels of `switch (true)`, and of Go's `switch {`, are conditions.
    header = node.source[node.source.rfind(b"\n", 0, item.parent.start) + 1 : item.parent.start + len(b"switch {")]
    found = _LABEL.match(node.text)
    if found is None or b"(true)" in header or b"switch {" in header:
        return None
    return (found[1] or found[2]).strip(b"\"'")


def _stops(item: Item) -> bool:
    if item.node.kind in _SEPARATE:
        return not item.node.text.endswith(b"fallthrough")
    statements = [node for node in item.node.children if node.named and not node.is_comment]
    last = statements[-1] if statements else item.node
    while last.kind.endswith(("block", "compound_statement")) and len(last.children) > 2:
        last = last.children[-2]
    return last.kind.startswith(("break", "continue", "return", "throw"))
