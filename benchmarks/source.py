"""A source file as tree-sitter reads it. The grammars are loaded here, so that no code is shared with the judge."""

import functools
import importlib
import re

from tree_sitter import Language, Parser

# By file ending: the grammar's package, and the function in it that gives the language.
GRAMMARS = {
    "c": ("c", "language"),
    "cs": ("c_sharp", "language"),
    "go": ("go", "language"),
    "java": ("java", "language"),
    "kt": ("kotlin", "language"),
    "php": ("php", "language_php"),
    "py": ("python", "language"),
    "rb": ("ruby", "language"),
    "rs": ("rust", "language"),
    "tsx": ("typescript", "language_tsx"),
}
GRAMMARS |= dict.fromkeys(("cc", "cpp", "cu", "h"), ("cpp", "language"))
GRAMMARS |= dict.fromkeys(("js", "jsx"), ("javascript", "language"))
GRAMMARS |= dict.fromkeys(("ts", "vue"), ("typescript", "language_typescript"))

NOT_CODE_NODE = re.compile(r"comment|string|heredoc|regex|jsx_text|import|use_declaration|ERROR")
OUTSIDE_SCRIPT = re.compile(rb"(?:\A|</script>).*?(?:<script\b[^\n]*>|\Z)", re.DOTALL)


@functools.cache
def parser_for(ending):
    package, function = GRAMMARS[ending]
    module = importlib.import_module(f"tree_sitter_{package}")
    return Parser(Language(getattr(module, function)()))


def blank(match):
    return re.sub(rb"[^\n]", b" ", match[0])


class Source:
    def __init__(self, ending, content):
        self.ending, self.content = ending, content
        self.lines = re.findall(rb"[^\n]*\n|[^\n]+", content)
        if ending == "vue":
            content = OUTSIDE_SCRIPT.sub(blank, content)
        self.root = parser_for(ending).parse(content).root_node

    @functools.cached_property
    def nodes(self):
        """Every node outside comments, strings, imports and what the grammar could not read."""
        found, waiting = [], [self.root]
        while waiting:
            node = waiting.pop()
            if not NOT_CODE_NODE.search(node.type):
                found.append(node)
                waiting += node.children
        return found

    @functools.cached_property
    def errors(self):
        count, waiting = 0, [self.root]
        while waiting:
            node = waiting.pop()
            if node.is_error or node.is_missing:
                count += 1
            waiting += [child for child in node.children if child.has_error]
        return count

    def still_parses(self, content):
        return Source(self.ending, content).errors <= self.errors

    def fills_line(self, node):
        """Whether the node is all that its line holds, apart from a separator."""
        line = self.lines[node.start_point.row]
        return node.is_named and line.strip().rstrip(b",;") == node.text.rstrip(b",;")

    def starts_line(self, node):
        return not self.lines[node.start_point.row][: node.start_point.column].strip()

    def replaced(self, start, end, text):
        return self.content[:start] + text + self.content[end:]

    def without_line(self, row):
        return b"".join(self.lines[:row] + self.lines[row + 1 :])
