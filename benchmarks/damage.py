"""Planting a fault in one line that a side wrote.

Each way to spoil a line takes the file and one of its nodes. It gives the new content, or None where it does not apply
or might leave the meaning as it was.
"""

import difflib
import itertools
import re
from collections import Counter

from planter import NOT_CODE, ending
from source import GRAMMARS, Source

OPPOSITES = {"==": "!=", "===": "!==", "<": ">=", ">": "<=", "&&": "||", "and": "or", "+": "-", "+=": "-="}
OPPOSITES |= {second: first for first, second in OPPOSITES.items()}
OPERATION = re.compile(r"binary|comparison_operator|boolean_operator|assignment")
NEGATION = re.compile(r"unary|not_operator")
CALL = re.compile(r"call|invocation|new_expression|object_creation")
FUNCTION = re.compile(r"function|method|constructor|func_literal|lambda|closure")
ARGUMENT_LISTS = {"argument_list", "arguments", "value_arguments"}
BLOCKS = set("block statement_block compound_statement statement_list body_statement then lambda_literal".split())

IMPORT = re.compile(rb"\s*(?:import|from|using|package|(?:pub )?use|export .* from)\b|.*\brequire(?:_\w+)?[ (]['\"]")
DOES_SOMETHING = re.compile(rb"\w!?\(|\w\s*[-+|:]?=\s*\S|\w: \S|\breturn (?!None|nil)\w")
NOT_POSITIONAL = re.compile(rb"[*&]{1,2}\w|\.\.\.|.*\.\.\.$|[\w\"']+\s*(?:=(?![=>])|:(?!:))|:\w+\s*=>|//|/\*|#")
# `max(a, b)` and `assertEqual(a, b)` mean the same with their arguments in any order.
ANY_ORDER = re.compile(
    rb"min|max|eq|same|close|match|add|sum|mul|gcd|lcm|\b(?:x?or|and|cn)"
    rb"|union|intersect|swap|transpose|setof|class|clsx|combine",
    re.IGNORECASE,
)
LITERAL = re.compile(rb"[\"':]")
LEAVES_FUNCTION = re.compile(rb"\s*(?:return|raise|throw)\b")
MOVE_DISTANCE = 30


def flip_operator(source, node, _random):
    if node.type not in OPPOSITES or not OPERATION.search(node.parent.type):
        return None
    # Without a space before it, `<` may be a bracket that the grammar misread, as in a C++ template.
    if node.type in ("<", ">") and source.content[node.start_byte - 1 : node.start_byte] != b" ":
        return None
    return source.replaced(node.start_byte, node.end_byte, OPPOSITES[node.type].encode())


def drop_negation(source, node, _random):
    if node.type not in ("!", "not") or not NEGATION.search(node.parent.type):
        return None
    if node.prev_sibling or not node.next_sibling:
        return None
    return source.replaced(node.start_byte, node.next_sibling.start_byte, b"")


def swap_arguments(source, node, random):
    if node.type not in ARGUMENT_LISTS or not CALL.search(node.parent.type):
        return None
    if node.start_point.row != node.end_point.row:
        return None
    callee = source.content[node.parent.start_byte : node.start_byte].rpartition(b".")[2]
    if ANY_ORDER.search(callee):
        return None
    positional = [child for child in node.named_children if not NOT_POSITIONAL.match(child.text)]
    pairs = []
    for first, second in itertools.combinations(positional, 2):
        # Two strings or symbols are often members of a set, as in `permit(:name, :email)`.
        both_literal = LITERAL.match(first.text) and LITERAL.match(second.text)
        if first.text != second.text and not both_literal:
            pairs.append((first, second))
    if not pairs:
        return None
    first, second = random.choice(pairs)
    between = source.content[first.end_byte : second.start_byte]
    return source.replaced(first.start_byte, second.end_byte, second.text + between + first.text)


def is_statement(node):
    if not node.is_named or node.parent is None or node.parent.type not in BLOCKS:
        return False
    return node.type not in BLOCKS and not re.search(r"parameters|case|rescue|ensure|else", node.type)


def in_function(node):
    while node := node.parent:
        if FUNCTION.search(node.type):
            return True
    return False


def is_call_statement(node):
    if not is_statement(node):
        return False
    while node.type in ("expression_statement", "await", "await_expression", "try_expression") and node.named_children:
        node = node.named_children[0]
    return bool(CALL.search(node.type))


def changes_when_it_runs(source, call, place):
    """The calls of one block may be independent of each other, so a move within it has to cross a way out."""
    if place.parent != call.parent:
        return True
    first, last = sorted((call.start_point.row, place.start_point.row))
    return any(LEAVES_FUNCTION.match(line) for line in source.lines[first:last])


def move_call(source, node, random):
    if not (is_call_statement(node) and source.fills_line(node) and in_function(node)):
        return None
    row = node.start_point.row
    places = []
    for place in source.nodes:
        if abs(place.start_point.row - row) <= MOVE_DISTANCE or not is_statement(place):
            continue
        if source.starts_line(place) and in_function(place) and changes_when_it_runs(source, node, place):
            places.append(place)
    if not places:
        return None
    # The nearest places are the hardest to tell from the right one: they are often in the same function.
    places.sort(key=lambda place: abs(place.start_point.row - row))
    target, column = random.choice(places[:10]).start_point
    lines = list(source.lines)
    lines[target] = lines[target][:column] + lines[row].lstrip() + lines[target]
    del lines[row]
    return b"".join(lines)


def delete_line(source, node, _random):
    if source.fills_line(node) and DOES_SOMETHING.search(node.text):
        return source.without_line(node.start_point.row)
    return None


def empty_if(source, node, _random):
    """Delete the only statement of an `if`. The side wrote the `if`; the statement may be older."""
    if node.type not in ("if_statement", "if_expression", "if"):
        return None
    body = next((child for child in node.named_children if child.type in BLOCKS), None)
    while body and body.type in BLOCKS and body.named_child_count == 1:
        body = body.named_children[0]
    if body and is_statement(body) and source.fills_line(body) and body.text != b"pass":
        return source.without_line(body.start_point.row)
    return None


FAULTS = (
    ("damage", "call moved", move_call),
    ("damage", "negation dropped", drop_negation),
    ("damage", "arguments swapped", swap_arguments),
    ("damage", "operator flipped", flip_operator),
    ("drop", "if emptied", empty_if),
    ("drop", "line deleted", delete_line),
)


def squeezed_lines(content):
    return [b"".join(line.split()) for line in content.split(b"\n")]


def written_rows(planter, side, path):
    """The rows of the merged file that hold code which `side` wrote, and did not just move or indent."""
    trees = (planter.base, getattr(planter, side), planter.other(side), planter.merged)
    base, own, other, merged = (squeezed_lines(planter.read(tree, path)) for tree in trees)
    added = (Counter(merged) - (Counter(base) | Counter(other))) & Counter(own)
    rows = set()
    for tag, _, _, start, end in difflib.SequenceMatcher(None, other, merged).get_opcodes():
        if tag != "equal":
            rows.update(row for row in range(start, end) if merged[row] in added)
    return rows


def spoil_file(planter, side, path, spoil):
    """The row of one line that was spoilt and the file's new content, or None if no line lends itself."""
    source = Source(ending(path), planter.read(planter.merged, path))
    rows = written_rows(planter, side, path)
    nodes = [node for node in source.nodes if node.start_point.row in rows]
    planter.random.shuffle(nodes)
    for node in nodes:
        line = source.lines[node.start_point.row]
        if NOT_CODE.match(line) or IMPORT.match(line):
            continue
        content = spoil(source, node, planter.random)
        if content is not None and source.still_parses(content):
            return node.start_point.row, content
    return None


def plant_line_faults(planter, side, count=None):
    """Plant each kind once, or `count` kinds drawn at random."""
    faults = planter.random.sample(FAULTS, count) if count else FAULTS
    for group, kind, spoil in faults:
        for path in planter.candidates(side, endings=GRAMMARS):
            if spoilt := spoil_file(planter, side, path, spoil):
                row, content = spoilt
                planter.put(group, kind, path, content, side=side, line=row + 1)
                break
