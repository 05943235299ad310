"""Which files depend on a file. A gate runs the tests among them, so none may be missed."""

import pytest

from merge_system.analysis.symbols.graph import ImportGraph
from merge_system.analysis.symbols.library import Library
from merge_system.git.objects import Blobs

ALIASES = '{"compilerOptions": {"paths": {"@/*": ["src/*"], "settings": ["src/config.ts"]}}}'


def graph_of(files):
    blobs = Blobs(None)
    tree = {path: blobs.add(text.encode()) for path, text in files.items()}
    return ImportGraph(tree, Library(blobs))


@pytest.mark.parametrize(
    ("changed", "user", "text", "others"),
    [
        ("pkg/core.py", "test_a.py", "from pkg import core", {"pkg/__init__.py": ""}),
        ("pkg/core.py", "test_a.py", "patch('pkg.core.send')", {}),
        ("plugins/mail.py", "test_a.py", "import_module(f'plugins.{name}')", {}),
        ("tests/conftest.py", "tests/deep/test_a.py", "", {}),
        ("src/config.ts", "test/a.ts", "import a from 'settings'", {"tsconfig.json": ALIASES}),
        ("src/config.ts", "test/a.ts", "import a from '~bundler/config'", {}),
        ("src/index.ts", "src/deep/a.ts", "import a from '..'", {}),
        ("src/a.js", "test/b.ts", "import a from '../src/a'", {"src/a.d.ts": ""}),
        ("src/locales/de.js", "src/a.js", "import(`./locales/${name}.js`)", {}),
        ("one/src/main.ts", "two/a.ts", "import a from '@org/ui'", {"one/package.json": '{"name": "@org/ui"}'}),
        ("a.go", "cmd/a_test.go", 'package a\nimport "x.org/tool"', {"go.mod": "module x.org/tool"}),
        ("core/a.go", "core/b_test.go", "package core", {}),
        ("core/a_test.go", "core/b_test.go", "package core", {}),
        (
            "src/a.rs",
            "tests/b.rs",
            "fn f() { my_tool::run() }",
            {"src/lib.rs": "mod a;", "Cargo.toml": '[package]\nname = "my-tool"'},
        ),
        ("src/mail.c", "test/a.c", '#include "mail.h"', {"include/mail.h": ""}),
        ("main/app/Mail.java", "test/app/SendTest.java", "class SendTest { Mail mail; }", {}),
        ("app/mail_box.rb", "spec/a_spec.rb", "MailBox.new", {}),
    ],
)
def test_a_possible_user_is_found(changed, user, text, others):
    graph = graph_of({changed: "", user: text, **others})
    assert user in graph.users_of([changed])
    assert changed in graph.distances_from(user)


@pytest.mark.parametrize(
    ("changed", "stranger", "text", "others"),
    [
        ("a/util.py", "test_b.py", "from b.util import f", {"b/util.py": ""}),
        ("src/toasts.ts", "test/a.ts", "import a from '@/toasts/a'", {"tsconfig.json": ALIASES, "src/toasts/a.ts": ""}),
        ("core/errors.go", "cmd/a_test.go", 'package a\nimport "errors"', {"go.mod": "module x.org/tool"}),
        ("core/a_test.go", "core/a.go", "package core", {}),
        ("core.py", "test_a.py", "# import core", {}),
    ],
)
def test_a_namesake_makes_no_user(changed, stranger, text, others):
    assert graph_of({changed: "", stranger: text, **others}).users_of([changed]) == {changed}


def test_users_are_followed_through_a_circle():
    graph = graph_of({"a.py": "import c", "b.py": "import a", "c.py": "import b", "d.py": "import c", "e.py": ""})
    assert graph.users_of(["a.py"]) == {"a.py", "b.py", "c.py", "d.py"}
    assert graph.distances_from("d.py") == {"d.py": 0, "c.py": 1, "b.py": 2, "a.py": 3}
