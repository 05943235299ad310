"""A later scan, with only the tables that earlier ones kept, finds what a scan from nothing finds."""

import pickle
import random
from collections import defaultdict

import pytest
from merge_system.scanners.reverse_impact import scan
from msgspec.structs import replace
from support import ROOT, WIDE, split, titled_texts

from merge_system.config.settings import Config
from merge_system.git.objects import Blobs, edited
from merge_system.plan.sides import SIDES, SideHistory
from merge_system.plan.survey import FileChange
from merge_system.plugin import Finding, ScanContext
from merge_system.system.memo import KeptTables
from merge_system.text.draft import merge_lines

CASE_FILES = sorted((ROOT / "fixtures/scanners/reverse_impact").glob("*.txt"))
ROUNDS = 12 if WIDE else 1


def merge_of(case):
    """Without git, and so without renames."""
    blobs = Blobs(None)
    edits = defaultdict(dict)
    for heading, text in split(r"(?m)^--- (.+)\n", case)[1]:
        version, _, path = heading.partition(" ")
        is_deleted = path.endswith(" (deleted)")
        edits[version][path.removesuffix(" (deleted)")] = None if is_deleted else blobs.add(text.encode())
    base = edited({}, edits["base"])
    fork, upstream = edited(base, edits["fork"]), edited(base, edits["upstream"])
    changes = {}
    for path in sorted({*fork, *upstream}):
        versions = [base.get(path), fork.get(path), upstream.get(path)]
        if versions[1] != versions[2]:
            names = [path if entry else None for entry in versions]
            changes[path] = FileChange(path, *names, *versions, merged(blobs, *versions))
    result = in_order(edited(fork, {path: change.merged for path, change in changes.items()}))
    history = {side: SideHistory() for side in SIDES}
    return ScanContext(Config(), base, fork, upstream, result, changes, (), frozenset(), {}, blobs, history, {}, {}, {})


def merged(blobs, base, fork, upstream):
    if fork == base:
        return upstream
    if upstream == base or not (fork and upstream):
        return fork
    return blobs.add(merge_lines(*map(blobs.content, (base, fork, upstream))).render())


def in_order(tree):
    return dict(sorted(tree.items()))


def found_in(context, memo):
    items = scan(replace(context, memo=memo))
    return [replace(item, fix=bool(item.fix)) if isinstance(item, Finding) else item for item in items]


def in_new_process(memo):
    return {KeptTables: KeptTables(memo[KeptTables].pickled(pickle.dumps))}


def with_other_answer(context, chance):
    """One file gets another version, is deleted, or becomes undecided or decided."""
    path = chance.choice(sorted({*context.fork, *context.upstream}))
    change = context.changes.get(path)
    if change and chance.random() < 0.15:
        return replace(context, undecided=context.undecided ^ {path})
    versions = [context.base.get(path), context.fork.get(path), context.upstream.get(path)]
    versions.append(change.merged if change else None)
    entry = chance.choice([entry for entry in versions if entry != context.result.get(path)] or [None])
    return replace(context, result=in_order(edited(context.result, {path: entry})))


@pytest.mark.parametrize("path", CASE_FILES, ids=lambda path: path.stem)
def test_kept_outcomes_equal_those_of_a_scan_from_nothing(path):
    chance = random.Random(path.stem)
    for title, case in titled_texts(path):
        first = merge_of(case)
        memo = {}
        expected = found_in(first, memo)
        for _ in range(ROUNDS):
            other, other_memo = with_other_answer(first, chance), {}
            assert found_in(other, in_new_process(memo)) == found_in(other, other_memo), title
            assert found_in(first, in_new_process(other_memo)) == expected, title


@pytest.mark.parametrize(
    ("ending", "head", "declaration", "use"),
    [
        ("go", "package a\n", "func send() {}\n", "func own() { send() }\n"),
        ("c", "", "void send() {}\n", "void own() { send(); }\n"),
        ("scss", "", "$send: 1;\n", "a { top: $send; }\n"),
    ],
)
def test_an_answer_supplies_a_name_from_a_file_that_no_check_has_read(ending, head, declaration, use):
    context = merge_of(
        f"--- base lib.{ending}\n{head}{declaration}"
        f"--- upstream lib.{ending}\n{head}"
        f"--- fork own.{ending}\n{head}{use}"
        f"--- base other.{ending}\n{head}"
    )
    memo = {}
    assert "gone" in found_in(context, memo)[0].message
    answer = {f"other.{ending}": context.blobs.add((head + declaration).encode())}
    later = found_in(replace(context, result=edited(context.result, answer)), in_new_process(memo))
    assert not any(isinstance(item, Finding) for item in later)


class UnreadBlobs(Blobs):
    """It has only what is added to it."""

    def read(self, entry):
        content = super().read(entry)
        assert content is not None, "a blob was read that the answer cannot affect"
        return content


def test_a_later_scan_reads_only_what_the_answer_can_affect():
    context = merge_of(
        "--- base lib.py\ndef send(to): ...\n"
        "--- upstream lib.py\ndef send(to, body): ...\n"
        "--- fork own.py\nfrom lib import send\nsend(1)\n"
        "--- base other.py\nsize = 1\n"
        "--- upstream other.py\nsize = 2\n"
    )
    memo = {}
    expected = found_in(context, memo)
    assert "does not pass `body`" in expected[0].message
    blobs = UnreadBlobs(None)
    for text in (b"size = 1\n", b"size = 2\n"):
        blobs.add(text)
    answered = replace(context, blobs=blobs, result=edited(context.result, {"other.py": blobs.add(b"size = 3\n")}))
    assert found_in(answered, in_new_process(memo)) == expected
