"""Imports, as each language's queries find them."""

import pytest

from merge_system.syntax.import_reader import read_imports
from merge_system.syntax.languages import language_of

FLAGS = ("shared", "inherited", "optional", "repeats")


def described(path, text):
    """Each import as `local=module:name`, with its flags."""
    found = []
    for item in read_imports(language_of(path), text.encode()):
        meaning = b"%b=%b:%b" % (item.local, item.module, item.name or b"")
        found.append(" ".join([meaning.decode(), *(flag for flag in FLAGS if getattr(item, flag))]))
    return found


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("a.py", "import a.b, c as d", ["a.b=a.b: shared repeats", "d=c: shared"]),
        ("a.py", "from ..a import (\n  b as c,  # why\n  d,\n)", ["c=..a:b shared", "d=..a:d shared"]),
        ("a.py", "try:\n  f()\n  from a import *\nexcept ImportError:\n  pass", ["*=a:* shared optional"]),
        ("a.py", "try:\n  from a import b\nfinally:\n  pass", ["b=a:b shared"]),
        ("a.py", 'TEXT = """\nimport a\n"""', []),
        ("a.ts", "import a, {type b as c} from 'm'; import 'n'", ["a=m:default", "c=m:b", "=n:"]),
        ("a.ts", "import * as a from 'm'; import b = require('n'); export {a}", ["a=m: shared", "b=n:"]),
        ("a.tsx", "export * from 'm'; export {a as b}", ["*=m:* shared repeats", "b=:a shared repeats"]),
        ("a.js", "export default class A {}", ["default=:A shared"]),
        ("a.js", "const {a, b: c} = require('m')", ["a=m:a", "c=m:b", "=m:"]),
        ("a.js", "import(/* lazy */ 'm'); jest.mock('n'); `import 'o'`", ["=m:", "=n: optional"]),
        ("a.vue", "<script setup>\nimport A from './A.vue'\n</script>", ["A=./A.vue:default"]),
        ("a.go", 'package a\nimport (\nb "x/y"\n. "z"\n"g/yaml.v3"\n)', ["b=x/y:", "*=z:*", "yaml=g/yaml.v3:"]),
        ("a.rs", "fn f() { use a::{self as b, c::{d, *}}; }", ["b=a:", "d=a::c:d", "*=a::c:*"]),
        ("a.rs", "use a::*;\npub use b::*;", ["*=a:* inherited", "*=b:* shared inherited"]),
        ("a.rs", "cfg_unix! { use a::b; }", ["b=a:b"]),
        ("A.java", "import a.b.*; import static a.B.c;", ["*=a.b:*", "c=a.B:c repeats"]),
        ("a.kt", "import a.B as C\nimport a.d\n\nfun f() {}", ["C=a:B repeats", "d=a:d repeats"]),
        ("a.php", "<?php use \\A\\{B, C\\D as E}; class F { use G; }", ["B=A:B", "E=A\\C:D"]),
        ("a.rb", "require_relative 'a'\nrequire 'b'", ["=a:", "=b: optional"]),
        ("a.sh", ". ./a.sh now", ["=./a.sh:"]),
        ("a.cc", '#include "a.h"\n#include <b.h>\n', ["=a.h:", "=b.h: optional"]),
    ],
)
def test_imports_are_read(path, text, expected):
    assert described(path, text) == expected


def test_an_import_has_the_lines_of_its_statement():
    [item] = read_imports(language_of("a.py"), b"x = 1\nfrom a import (\n  b,\n)\n")
    assert item.lines == range(2, 5)


def test_a_string_that_spans_the_end_of_the_imports_stays_a_string():
    text = 'import a\nTEXT = """\nimport b\nmore\n"""\n' + "x = 1\n" * 50
    assert described("a.py", text) == ["a=a: shared repeats"]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.go", b'package a\n\n// Why.\nimport "lib"\n'),
        ("a.c", b'// Why.\n# include "lib"\n'),
        ("a.kt", b"package a\n\n// import other.b\nimport lib.b\n\nfun f() {}\n"),
        ("a.py", b"# import other\ndef f():\n    pass\n\ndef g():\n    import lib\n"),
    ],
)
def test_a_comment_beside_an_import_hides_nothing(path, text):
    assert [item.module for item in read_imports(language_of(path), text)] == [b"lib"]
