"""Standing answers for single keys."""

import pytest
from support import configured

from merge_system.config.settings import ConfigSource, StandingAnswer
from merge_system.errors import InvalidDocument
from merge_system.resolve.standing_keys import merge_by_keys

# In each text, `@` is the key's value, and `%` that of a neighbour which only upstream changes.
FORMATS = [
    ("package.json", "version", '{\n  "version": "@",\n  "main": "%"\n}\n'),
    ("package.json", "version", '{"version": "@", "main": "%"}'),
    ("a.json", "app.@corp/ui", '\ufeff{"app": {"@corp/ui": "@",\r\n  "main": "%"\r\n}}\r\n'),
    ("a.json", "files", '{\n  "files": [\n    "@",\n    "x"\n  ],\n  "main": "%"\n}\n'),
    ("a.yaml", "image.tag", "image:\n  tag: @  # pinned\n  pull: %\n"),
    ("a.yaml", "spec.containers.image", "spec:\n  containers:\n    - name: app\n      image: @\n      pull: %\n"),
    ("a.yaml", "text", "text: |\n  @\n  more\nmain: %\n"),
    ("Cargo.toml", "workspace.package.version", '[workspace.package]\nversion = "@"\nedition = "%"\n'),
    ("Cargo.toml", "package", '[package]\nversion = "@"\nedition = "%"\n'),
    ("a.properties", "app.name", "app.name=@\napp.port=%\n"),
    ("a.properties", "*.name", "app.name = @\napp.port = %\n"),
    ("setup.cfg", "metadata.name", "[metadata]\nname = @\nurl = %\n"),
    ("pom.xml", "version", "<project>\n  <version>@</version>\n  <name>%</name>\n</project>\n"),
    ("pom.xml", "project.parent.version", "<project><parent>\n<version>@</version>\n<id>%</id>\n</parent></project>"),
    ("s.xml", "title", '<resources>\n<string name="title">@</string>\n<string name="b">%</string>\n</resources>\n'),
    ("a.xml", "manifest.package", '<manifest\n  package="@"\n  theme="%">\n</manifest>\n'),
    ("a.py", "__version__", '__version__ = "@"\nPORT = "%"\n'),
    ("a.go", "Name", 'package a\n\nconst (\n\tName string = "@"\n\tPort = "%"\n)\n'),
    ("a.ts", "NAME", 'export const NAME: string = "@";\nexport const PORT = "%";\n'),
    ("a.rs", "NAME", 'pub const NAME: &str = "@";\npub const PORT: &str = "%";\n'),
    ("A.java", "NAME", 'class A {\n  static final String NAME = "@";\n  static final String PORT = "%";\n}\n'),
    ("a.h", "NAME", '#define NAME "@"\n#define PORT "%"\n'),
    ("a.rb", "NAME", 'module A\n  NAME = "@"\n  PORT = "%"\nend\n'),
    ("a.php", "NAME", '<?php\ndefine("NAME", "@");\ndefine("PORT", "%");\n'),
    ("a.sh", "NAME", 'export NAME="@"\nexport PORT="%"\n'),
    ("a.yaml", "with.token", "with:\n  token: @\n  main: %\n"),
    ("a.json", "a.b.c.d.e.f.g.h", '{\n  "a.b.c.d.e.f.g.h": "@",\n  "main": "%"\n}\n'),
    ("A.cs", "V", 'namespace N {\nclass A {\n  const string V = "@";\n  const string W = "%";\n}\n}\n'),
    ("CMakeLists.txt", "NAME", "set(NAME @)\nset(PORT %)\n"),
    ("Dockerfile", "NAME", "FROM a\nARG NAME=@\nARG PORT=%\n"),
    ("a.scss", "$brand", "$brand: @;\n$edge: %;\n"),
    ("a.css", "*.--brand", ":root {\n  --brand: @;\n  --edge: %;\n}\n"),
    ("build.gradle", "android.versionName", 'android {\n    versionName "@"\n    namespace "%"\n}\n'),
]


def filled(text, value, neighbour):
    return text.replace('"@corp', "\0").replace("@", value).replace("%", neighbour).replace("\0", '"@corp').encode()


def merged(path, keys, texts, answer="fork"):
    resolution = merge_by_keys(path, tuple(texts), "text", [StandingAnswer(path, answer, keys=keys)])
    return resolution and resolution.draft.render()


@pytest.mark.parametrize(("answer", "value"), [("fork", "ours"), ("upstream", "theirs")])
@pytest.mark.parametrize(("path", "key", "text"), FORMATS)
def test_a_key_goes_to_one_side_and_its_neighbour_is_merged(path, key, text, answer, value):
    texts = [filled(text, "old", "a"), filled(text, "ours", "a"), filled(text, "theirs", "b")]
    assert merged(path, (key,), texts, answer) == filled(text, value, "b")


@pytest.mark.parametrize(
    ("path", "key", "text"),
    [
        ("package.json", "version", '{"engines": {"version": "@"}, "main": "%"}'),
        ("package.json", "name", '{"names": "@", "main": "%"}'),
        ("pom.xml", "version", "<project><parent><version>@</version></parent><name>%</name></project>"),
        ("a.py", "NAME", 'def main():\n    NAME = "@"\n    PORT = "%"\n'),
    ],
)
def test_a_key_does_not_stand_for_another_of_its_name(path, key, text):
    texts = [filled(text, "old", "a"), filled(text, "ours", "a"), filled(text, "theirs", "b")]
    assert merged(path, (key,), texts) is None


def manifest(**keys):
    return "{\n" + ",\n".join(f'  "{name}": "{value}"' for name, value in keys.items()) + "\n}\n"


@pytest.mark.parametrize("answer", ["fork", "upstream"])
@pytest.mark.parametrize(
    "values", [(None, "ours", "theirs"), ("old", None, "theirs"), ("old", "ours", None)], ids=["added", "gone", "cut"]
)
def test_a_key_that_one_version_lacks(values, answer):
    texts = [manifest(a=1, **({"name": value} if value else {})).encode() for value in values]
    assert merged("a.json", ("name",), texts, answer) == texts[1 if answer == "fork" else 2]


@pytest.mark.parametrize(("answer", "loser"), [("fork", "upstream"), ("upstream", "fork")])
def test_the_choice_is_listed_and_the_commit_verifies(fork, answer, loser):
    config = configured(paths=[{"match": "package.json", "keys": ["version"], "answer": answer, "reason": "Why"}])
    fork.build(
        {"package.json": manifest(version="old", main="a")},
        {"package.json": manifest(version="ours", main="a"), **config},
        {"package.json": manifest(version="theirs", main="b")},
    )
    result = fork.json("upstream")
    assert (result.status, result.warnings) == (0, [])
    assert [(one["side"], one["by"], one["reason"]) for one in result.report["choices"]] == [(loser, "config", "Why")]
    assert fork.read("package.json") == manifest(version="ours" if answer == "fork" else "theirs", main="b")
    assert fork.run("verify").status == 0


def test_other_keys_are_still_asked_about_and_judged(fork):
    config = configured(paths=[{"match": "a.json", "keys": ["name"], "answer": "upstream"}])
    fork.build(
        {"a.json": manifest(name="old", main="a")},
        {"a.json": manifest(name="ours", main="b"), **config},
        {"a.json": manifest(name="theirs", main="c")},
    )
    assert fork.json("upstream").questions == {"a.json"}
    assert fork.read("a.json").startswith('{\n  "name": "theirs",\n<<<<<<<')
    fork.write({"a.json": manifest(name="theirs", main="c")})
    [veto] = fork.json("resume").vetoes
    assert "main" in veto["message"]


@pytest.mark.parametrize(
    ("rule", "said"),
    [
        ("keys: [name], answer: fork-file", "with keys, the answer is fork or upstream"),
        ('keys: "name, version", answer: fork', "several keys"),
        ("keys: [], answer: fork", "'keys' is empty"),
        ("keys: [/name], answer: fork", "is no key"),
    ],
)
def test_a_bad_rule_is_explained(rule, said):
    with pytest.raises(InvalidDocument, match=said):
        ConfigSource("c", f"paths:\n- {{match: a, {rule}}}".encode()).parse()


@pytest.mark.parametrize(
    ("path", "key", "text", "theirs"),
    [
        ("a.js", "NAME", 'const NAME = "@", SAFE = %;\n', "true"),
        ("a.ts", "NAME", '%const NAME = "@";\n', "export "),
        ("a.py", "name", 'def name():\n    check(%)\n    return "@"\n', "True"),
        ("a.xml", "title", '<r>\n<string name="title" safe="%">@</string>\n</r>\n', "yes"),
    ],
    ids=["second constant", "export", "function", "attribute"],
)
def test_a_key_takes_nothing_but_its_value_along(path, key, text, theirs):
    old = "" if theirs == "export " else "no"
    texts = [filled(text, "old", old), filled(text, "ours", old), filled(text, "theirs", theirs)]
    assert merged(path, (key,), texts) is None
