"""Imports that a file with an open question resolves."""

TSCONFIG = '{"compilerOptions": {\n"target": "%s", "paths": {"@/*": ["%s/*"]}\n}}\n'
OWN = "import { send } from '@/mail';\nsend(1);\n"
SEND = "export function send(to) {}\n"


def impact(result):
    findings = [finding for finding in result.report["findings"] if finding["scanner"] == "reverse_impact"]
    unchecked = [item["path"] for item in result.report["unchecked"] if item["scanner"] == "reverse_impact"]
    return [(finding["severity"], finding["path"]) for finding in findings], unchecked


def plan(fork, upstream, upstreams_folder="src"):
    base = {"tsconfig.json": TSCONFIG % ("es5", "src"), "src/mail.ts": SEND, "old/mail.ts": "export {};\n"}
    ours = {"tsconfig.json": TSCONFIG % ("es6", "src"), "src/own.ts": OWN}
    theirs = {"tsconfig.json": TSCONFIG % ("esnext", upstreams_folder), "old/mail.ts": None, **upstream}
    return fork.build(base, ours, theirs).plan()


def test_conflict_markers_in_a_tsconfig_make_no_module_gone(fork):
    assert impact(plan(fork, {})) == ([], ["tsconfig.json"])


def test_an_alias_on_which_the_sides_differ_is_not_judged(fork):
    assert impact(plan(fork, {"src/mail.ts": None, "lib/mail.ts": SEND}, "lib")) == ([], ["tsconfig.json"])


def test_an_alias_on_which_the_sides_agree_is_still_followed(fork):
    result = plan(fork, {"src/mail.ts": SEND.replace("(to)", "(to, body)")})
    assert impact(result) == ([("veto", "src/own.ts")], ["tsconfig.json"])
