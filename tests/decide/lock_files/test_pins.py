"""Each tool wrote its file in fixtures/locks, for a project with packages of its own, such as `lib`.

Only the address of the git dependency `money` was changed afterwards.
"""

import json
import subprocess

import pytest
from support import ROOT, Fork, configured, require

from merge_system.decide.lock_files.pins import Pin, differences, read_pins
from merge_system.decide.lock_files.starts import from_both

NODE = {"is-number 6.0.0", "is-number 7.0.0", "is-odd 3.0.1"}
PYTHON = {"iniconfig 2.0.0", "six 1.16.0"}
PINS = {
    "npm-1": NODE | {"zero npm:ms@2.1.3"},
    "npm-3": NODE | {"zero 2.1.3"},
    "pnpm-5": NODE | {"ms 2.1.3"},
    "pnpm-6": NODE | {"ms 2.1.3"},
    "pnpm-9": NODE | {"ms 2.1.3"},
    "yarn-1": NODE | {"zero 2.1.3"},
    "yarn-berry": NODE | {"zero 2.1.3"},
    "bun": NODE | {"ms 2.1.3"},
    "uv": PYTHON,
    "poetry": PYTHON,
    "cargo": {"itoa 1.0.11"},
    "composer": {"acme/money 1.2.0"},
    "bundler": {"money 1.2.0", "ruby ", "x86_64-linux "},
}


def lock_file(tool):
    [path] = (ROOT / "fixtures/locks" / tool).iterdir()
    return path.name, path.read_bytes()


@pytest.mark.parametrize("tool", PINS)
def test_the_pins_are_those_of_other_peoples_packages(tool):
    name, content = lock_file(tool)
    pins = read_pins(f"web/{name}", content)
    assert {f"{package} {pin.version}" for package in pins for pin in pins[package]} == PINS[tool]
    assert read_pins(name, b"\xef\xbb\xbf" + content.replace(b"\n", b"\r\n")) == pins


@pytest.mark.parametrize("tool", PINS)
def test_a_change_to_the_projects_own_package_changes_no_pin(tool):
    name, content = lock_file(tool)
    renamed = content.replace(b"lib", b"core").replace(b"shop", b"store")
    assert renamed != content
    assert read_pins(name, renamed) == read_pins(name, content)


@pytest.mark.parametrize(
    ("tool", "source"),
    [
        ("npm-1", b"registry.npmjs.org/is-odd"),
        ("npm-3", b"registry.npmjs.org/is-odd"),
        ("pnpm-9", b"sha512-CQpn"),
        ("yarn-1", b"registry.npmjs.org/is-odd"),
        ("yarn-berry", b"is-odd@npm"),
        ("uv", b"pypi.org"),
        ("cargo", b"crates.io-index"),
        ("composer", b"a175567c"),
        ("bundler", b"87a89336"),
    ],
)
def test_the_same_version_from_another_source_is_a_lost_pin(tool, source):
    name, content = lock_file(tool)
    public, private = read_pins(name, content), read_pins(name, content.replace(source, source + b"0"))
    assert {found.kind for found in differences(public, private, public, public, is_fork=True)} == {"lost"}


@pytest.mark.parametrize(
    ("name", "entry"),
    [
        ("uv.lock", 'source = { git = "https://example.com/a#abc" }'),
        ("pdm.lock", 'git = "https://example.com/a"\nrevision = "abc"'),
    ],
)
def test_an_entry_without_a_version_is_a_pin_of_its_own(name, entry):
    content = f'[[package]]\nname = "a"\nversion = "1.0"\n\n[[package]]\nname = "b"\n{entry}\n'
    pins = read_pins(name, content.encode())
    assert pins["a"] == {Pin("1.0")}
    assert [pin.hosts for pin in pins["b"]] == [{"https://example.com"}]


def test_a_dependency_may_have_the_name_of_a_field():
    packages = {"node_modules/a": {"version": "1.0.0", "dependencies": {"source": "^1", "resolved": "^2"}}}
    assert read_pins("package-lock.json", json.dumps({"packages": packages}).encode()) == {"a": {Pin("1.0.0")}}


def test_each_go_checksum_stands_alone():
    pins = read_pins("go.sum", b"example.com/a v1.0.0 h1:x=\nexample.com/a v1.0.0/go.mod h1:y=\n")
    assert pins == {"example.com/a v1.0.0": {Pin("h1:x=")}, "example.com/a v1.0.0/go.mod": {Pin("h1:y=")}}


@pytest.mark.parametrize("name", ["package-lock.json", "pnpm-lock.yaml", "bun.lock", "uv.lock", "composer.lock"])
@pytest.mark.parametrize(
    "content",
    [b"", b"[]", b"\xff{", b"[" * 100_000, b'{"packages": {"node_modules/a": {"version": 1}}}', b"package = [1]"],
    ids=lambda content: repr(content[:10]),
)
def test_a_broken_file_has_no_pins(name, content):
    assert read_pins(name, content) == {}


@pytest.mark.parametrize("tool", ["uv", "poetry", "cargo", "yarn-berry"])
def test_a_start_from_both_sides_has_the_pins_of_both(tool):
    name, base = lock_file(tool)
    upstream = base.replace(b"1.16.0", b"1.17.0").replace(b"1.0.11", b"1.0.12").replace(b"3.0.1", b"3.0.2")
    [start] = from_both(name, base, base, upstream)
    assert read_pins(name, start) == read_pins(name, upstream) != read_pins(name, base)


def test_npm_workspaces_that_both_sides_add_raise_no_question(fork, tmp_path):
    require("npm")
    command = "npm install --package-lock-only --offline --no-audit"
    source = Fork(tmp_path / "source")
    source.write({"package.json": '{"name": "base", "version": "1.0.0"}'})
    subprocess.run(["npm", "pack", "--offline"], cwd=source.path, check=True, capture_output=True)
    manifest = {"name": "shop", "workspaces": ["packages/*"], "dependencies": {"base": "file:base-1.0.0.tgz"}}

    def locked(*members):
        files = {"package.json": json.dumps(manifest), "base-1.0.0.tgz": (source.path / "base-1.0.0.tgz").read_bytes()}
        for member in members:
            files[f"packages/{member}/package.json"] = json.dumps({"name": member, "version": "0.1.0"})
        scratch = Fork(tmp_path / "-".join(members))
        scratch.write(files)
        subprocess.run(command.split(), cwd=scratch.path, check=True, capture_output=True)
        return files | {"package-lock.json": scratch.read("package-lock.json")}

    config = configured(lock_files=[{"match": "package-lock.json", "command": command}])
    result = fork.build(locked("core"), locked("core", "ours") | config, locked("core", "theirs")).json("upstream")
    assert (result.status, result.questions) == (0, set())
    assert fork.read("package-lock.json") == locked("core", "ours", "theirs")["package-lock.json"]
