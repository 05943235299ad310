"""Conflicted lock files, made again by the configured command."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import configured, in_shell, require

from merge_system.decide.lock_files.pins import differences, read_pins

REAL_HOME = Path.home()
# Like real tools, it keeps the pins that it finds, and trusts a file that names every wanted package.
LOCKER = """\
import json, os
pins = dict(line.split() for line in open("app.lock"))
wanted = json.load(open("package.json"))
assert "refused" not in wanted.values()
open("app.lock", "w").writelines(f"{name} {pins.get(name, os.environ.get('TOKEN', '1'))}\\n" for name in wanted)
"""
LOCK = f"{in_shell(sys.executable)} lock.py"


def with_lock_file(fork, command=LOCK, ours='{"a": 1, "b": 1}', theirs="a 1\nc 1\n", timeout=60):
    config = configured(lock_files=[{"match": "*.lock", "command": command, "timeout": timeout}])
    return fork.build(
        {"package.json": '{"a": 1}', "app.lock": "a 1\n", "lock.py": LOCKER},
        {"package.json": ours, "app.lock": "a 1\nb pinned\n", **config},
        {"package.json": '{"a": 2, "c": 1}', "app.lock": theirs},
    )


def test_a_lock_file_is_made_again_with_its_pins_and_no_secrets(fork, monkeypatch):
    monkeypatch.setenv("TOKEN", "secret")
    assert with_lock_file(fork).run("upstream").status == 0
    assert fork.read("app.lock") == "a 1\nb pinned\nc 1\n"
    assert fork.run("verify").status == 0


def test_a_lost_pin_is_a_question_that_names_it(fork):
    result = with_lock_file(fork, theirs="a 1\nc held\n").json("upstream")
    assert result.questions == fork.unmerged == {"app.lock"}
    assert "without upstream's line `c held`" in result.report["remarks"][0]
    assert fork.read("app.lock") == "a 1\nb pinned\nc 1\n"
    again = fork.json("resume", "--accept-recommended")
    assert again.questions == {"app.lock"} and "Running" not in again.err
    fork.run("answer", "app.lock", "edited")
    assert fork.run("resume").status == 0


def test_a_lock_file_waits_for_its_manifest_and_follows_it(fork):
    with_lock_file(fork, ours='{"a": 3, "b": 1}')
    assert fork.json("upstream").questions == {"package.json", "app.lock"}
    assert fork.json("answer", "package.json", "fork").questions == set()
    assert fork.read("app.lock") == "a 1\nb pinned\nc 1\n"
    fork.run("answer", "package.json", "upstream-file")
    assert fork.read("app.lock") == "a 1\nc 1\n"


def test_a_lock_file_that_a_person_changed_with_its_manifest_stays(fork):
    with_lock_file(fork).run("upstream", "--no-commit")
    own = "a 1\nb pinned\nc 1\nd chosen\n"
    fork.write({"package.json": '{"a": 2, "b": 1, "c": 1, "d": 1}', "app.lock": own})
    assert fork.run("resume").status == 0
    assert fork.read("app.lock") == own


def test_a_file_made_for_other_manifests_does_not_outlive_a_failure(fork):
    with_lock_file(fork, ours='{"a": "refused", "b": 1}').run("upstream")
    assert fork.json("answer", "package.json", "upstream").questions == set()
    assert fork.json("answer", "package.json", "fork").questions == {"app.lock"}
    assert "<<<<<<<" in fork.read("app.lock")


def test_accepting_recommendations_takes_no_merge_of_the_lines(fork):
    fork.build(
        {"package.json": '{"a": 1, "b": 1}', "app.lock": "a 1\nb 1\n"},
        {"app.lock": "a 2\nb 1\n", **configured(lock_files=[{"match": "app.lock", "command": "exit 3"}])},
        {"app.lock": "a 1\nb 2\n"},
    )
    assert fork.json("upstream", "--accept-recommended").questions == {"app.lock"}
    assert fork.json("resume", "--accept-recommended").questions == {"app.lock"}


@pytest.mark.parametrize(
    ("command", "timeout", "said"),
    [
        ("echo broken; exit 3", 60, "broken"),
        ("sleep 60", 1, "took more than"),
        ("rm app.lock", 60, "left no lock file"),
        ("true", 60, "without upstream's line `c 1`"),
        (f"{LOCK} && echo >> package.json", 60, "own change to package.json"),
    ],
)
def test_a_command_that_falls_short_leaves_a_question(fork, command, timeout, said):
    result = with_lock_file(fork, command, timeout=timeout).plan("--gates")
    assert result.questions == {"app.lock"}
    assert said in result.report["remarks"][0]


def crate(name, version, wanted=()):
    needs = "".join(f'{need} = "1"\n' for need in wanted)
    return f'[package]\nname = "{name}"\nversion = "{version}"\nedition = "2021"\n[dependencies]\n{needs}'


@pytest.mark.parametrize(
    ("ours", "theirs", "expected"),
    [
        ("a1 b1 c1 z1", "a1 b1 d1 z1", "a1 b1 c1 d1 z1"),
        ("a2 b1 c1 z1", "a1 b2 d1", "a2 b2 c1 d1"),
        ("a3 b1 z1", "a2 b1 z1", "a3 b1 z1"),
        ("a0 b1 z1", "a2 b1 z1", None),
    ],
    ids=["both add", "each raises, one removes", "both raise", "the fork holds back"],
)
def test_cargo_keeps_the_pins_of_both_sides(fork, tmp_path, monkeypatch, ours, theirs, expected):
    """`a2` is the crate a at 1.2.0. The manifests allow any, and the newest is 1.4.0."""
    require("cargo")
    monkeypatch.setenv("RUSTUP_HOME", os.environ.get("RUSTUP_HOME", str(REAL_HOME / ".rustup")))
    for name, minor in ((name, minor) for name in "abcdz" for minor in range(5)):
        (folder := tmp_path / "crates" / f"{name}{minor}" / "src").mkdir(parents=True)
        (folder / "lib.rs").touch()
        (folder.parent / "Cargo.toml").write_text(crate(name, f"1.{minor}.0"))
        (folder.parent / ".cargo-checksum.json").write_text('{"files": {}}')
    source = f"[source.crates-io]\nreplace-with = 'local'\n[source.local]\ndirectory = '{tmp_path / 'crates'}'\n"
    project = {".cargo/config.toml": source, "src/lib.rs": ""}

    def locked(pins):
        scratch = type(fork)(tmp_path / pins)
        exact = "".join(f'{name} = "=1.{minor}.0"\n' for name, minor in pins.split())
        scratch.write({**project, "Cargo.toml": crate("app", "0.1.0") + exact})
        subprocess.run(["cargo", "generate-lockfile"], cwd=scratch.path, check=True, capture_output=True)
        manifest = crate("app", "0.1.0", [name for name, _ in pins.split()])
        return {"Cargo.toml": manifest, "Cargo.lock": scratch.read("Cargo.lock")}

    config = configured(lock_files=[{"match": "Cargo.lock", "command": "cargo update --workspace"}])
    result = fork.build(project | locked("a1 b1 z1"), locked(ours) | config, locked(theirs)).json("upstream")
    if expected:
        assert result.status == 0
        assert fork.read("Cargo.lock") == locked(expected)["Cargo.lock"]
    else:
        assert result.questions == {"Cargo.lock"}
        assert "without upstream's a 1.2.0" in result.report["remarks"][0]


ENTRIES = {
    "package-lock.json": '{{"packages": {{"x/node_modules/@s/a": {{"version": "{}", "resolved": "{}"}}}}}}',
    "pnpm-lock.yaml": "packages:\n  '@s/a@{}':\n    resolution: {{tarball: {}}}\n",
    "yarn.lock": '"@s/a@^1", "@s/a@^1.0":\r\n  version "{}"\r\n  resolved "{}"\r\n',
    "uv.lock": '[[package]]\nname = "@s/a"\nversion = "{}"\nsource = {{ git = "{}" }}\n',
    "composer.lock": '{{"packages": [{{"name": "@s/a", "version": "{}", "source": {{"reference": "{}"}}}}]}}',
}


@pytest.mark.parametrize("name", ENTRIES)
def test_a_pin_is_a_version_and_its_source(name):
    [(package, [pin])] = read_pins(f"web/{name}", ENTRIES[name].format("1.2.3", "elsewhere").encode()).items()
    assert (package, pin.release) == ("@s/a", (1, 2, 3))
    assert "elsewhere" in pin.source


@pytest.mark.parametrize(
    ("base", "own", "result", "expected"),
    [
        ("1.0", "1.1", "1.1", []),
        ("1.0", "1.1", "1.0", ["lost"]),
        ("1.0", "1.9", "1.10", ["floated"]),
        ("1.1", "1.0", "1.2", ["lost"]),
        ("1.0", "1.1rc1", "1.2", ["lost"]),
        ("1.0", "1.1", "", ["absent"]),
        ("1.0", "1.0", "1.1", ["lost"]),
        ("1.0 2.0", "2.0", "1.0 2.0", ["lost"]),
        ("", "1.5", "1.2 2.0", ["lost"]),
        ("1.0", "1.0@patched", "1.0", ["lost"]),
        ("1.0", "1.0@patched", "1.1", ["lost"]),
        ("", "1.0", "1.0@mirror", []),
        ("", f"1.0@{'a' * 40}", f"1.0@{'b' * 40}", ["lost"]),
    ],
)
def test_what_counts_as_keeping_a_pin(base, own, result, expected):
    def pins(versions):
        entries = (ENTRIES["uv.lock"].format(*version.partition("@")[::2]) for version in versions.split())
        return read_pins("uv.lock", "".join(entries).encode())

    assert [found.kind for found in differences(pins(base), pins(own), pins(base), pins(result))] == expected


@pytest.mark.parametrize(("result", "is_asked"), [("b1.0 c1.1", False), ("b1.1 c1.0", True)])
def test_only_upstreams_pin_may_rise_to_a_version_that_neither_side_has(fork, result, is_asked):
    def lock(pins):
        return "".join(ENTRIES["uv.lock"].replace("@s/a", pin[0]).format(pin[1:], pin[0]) for pin in pins.split())

    config = configured(lock_files=[{"match": "uv.lock", "command": "cp made uv.lock"}])
    fork.build({"uv.lock": "", "made": lock(result)}, {"uv.lock": lock("b1.0"), **config}, {"uv.lock": lock("c1.0")})
    planned = fork.plan("--gates")
    assert bool(planned.questions) == is_asked
    assert ("again raised c 1.0 (now 1.1)" in planned.report["remarks"][0]) != is_asked


@pytest.mark.parametrize(
    ("ours", "made", "is_asked"),
    [
        ("1.1 https://private", "1.1 https://public", True),
        ("1.1 https://private", "1.2 https://public", True),
        ("1.1 https://public/a-1.1.tgz", "1.2 https://public/a-1.2.tgz", False),
    ],
)
def test_the_forks_pin_keeps_its_source(fork, ours, made, is_asked):
    own, result = (ENTRIES["uv.lock"].format(*pin.split()) for pin in (ours, made))
    config = configured(lock_files=[{"match": "uv.lock", "command": "cp made uv.lock"}])
    fork.build({"uv.lock": "", "made": result}, {"uv.lock": own, **config}, {"uv.lock": result})
    assert bool(fork.plan("--gates").questions) == is_asked


@pytest.mark.parametrize("source", ["", 'source = "git+https://example.com/a"\n'], ids=["path", "git"])
def test_a_cargo_patch_that_falls_out_of_use_is_a_question(fork, source):
    def lock(version, origin='source = "registry"\n', table="package"):
        return f'[[{table}]]\nname = "a"\nversion = "{version}"\n{origin}\n'

    other = lock("3.0").replace('"a"', '"b"')
    config = configured(lock_files=[{"match": "Cargo.lock", "command": "cp made Cargo.lock"}])
    fork.build(
        {"Cargo.lock": lock("1.0") + other, "made": lock("1.2") + other + lock("1.0", source, "patch.unused")},
        {"Cargo.lock": lock("1.0", source) + other, **config},
        {"Cargo.lock": lock("1.2") + other},
    )
    assert "the patch of a" in fork.plan("--gates").report["remarks"][0]


@pytest.mark.parametrize("options", [(), ("--no-gates",), ("--accept-recommended",)])
def test_a_plain_dry_run_lists_the_command_and_does_not_run_it(fork, tmp_path, options):
    result = with_lock_file(fork, f"touch {in_shell(tmp_path)}/ran").plan(*options)
    assert not (tmp_path / "ran").exists()
    [unchecked] = [item for item in result.report["unchecked"] if "--gates" in item["reason"]]
    assert unchecked["path"] == "app.lock"
