"""The cases in fixtures/duplicates, whose README gives the format."""

import re

import pytest
from support import ROOT

from merge_system.syntax.languages import checked_as
from merge_system.syntax.translations import stale_translations
from merge_system.syntax.tree import Document
from merge_system.syntax.validity import new_duplicates, parses_as_well
from merge_system.text.repeats import may_repeat


def all_cases():
    for path in sorted((ROOT / "fixtures/duplicates").glob("*.txt")):
        for name, verdict, body in re.findall(r"(?m)^### (\S+): (.+)\n((?:[ <>].*\n)+)", path.read_text()):
            yield pytest.param(name, verdict, body, id=f"{name}: {verdict}")


def version(body, marks):
    return "".join(line[1:] for line in body.splitlines(keepends=True) if line[0] in marks).encode()


def verdicts(language, result, parents):
    found = []
    for duplicate in new_duplicates(Document(language, result), [Document(language, text) for text in parents]):
        if duplicate.is_fault or duplicate.is_copy:
            found.append(f"{'twice' if duplicate.is_fault else 'copy'} {duplicate.name.decode()}")
    return found


@pytest.mark.parametrize(("name", "verdict", "body"), list(all_cases()))
def test_a_case_has_its_verdict(name, verdict, body):
    language = checked_as(name)
    base, fork, upstream, result = (version(body, marks) for marks in (" ", " <", " >", " <>"))
    if verdict.startswith("fine"):
        assert verdicts(language, result, [fork, upstream]) == []
        return
    assert verdicts(language, result, [fork, upstream]) == [verdict]
    assert may_repeat(base, fork, upstream)
    # It is not the merge's fault if a parent has it too.
    assert verdicts(language, b"\n" + result, [result + b"\n", upstream]) == []


def test_the_quick_test_sees_a_key_that_moved_into_another_table():
    base = b"[a]\nport = 1\n[b]\nhost = h\nuser = u\n"
    fork = b"[a]\n[b]\nport = 1\nhost = h\nuser = u\n"
    assert may_repeat(base, fork, base + b"port = 2\n")


def test_the_quick_test_passes_over_unrelated_additions():
    assert not may_repeat(b"x = 1\n", b"def one():\n    return a\nx = 1\n", b"x = 1\ndef two():\n    return b\n")


def test_a_lock_file_that_is_too_long_for_a_grammar_is_checked():
    entries = b"".join(b'"p%d": {"v": "1.0.0"},\n' % number for number in range(30_000))
    fork, result = (b"{" + entries + last for last in (b'"z": 1}', b'"p7": 1}'))
    language = checked_as("package-lock.json")
    assert parses_as_well(Document(language, result), [Document(language, fork)])
    assert verdicts(language, result, [fork]) == ["twice p7"]


def test_a_translation_of_a_rewritten_source_is_found_in_xliff():
    def unit(source, target):
        return b"<source>%b</source>\n<target>%b</target>\n" % (source, target)

    parents = [unit(b"Allowed", b"Permis"), unit(b"Refused", b"")]
    (stale,) = stale_translations(checked_as("fr.xlf"), unit(b"Refused", b"Permis"), parents)
    assert (stale.entry.source, stale.written_for) == (b"Refused", b"Allowed")
