"""A scan that starts from the tables of earlier scans gives just what a scan from nothing gives."""

import pickle
import random
import re

import pytest
from msgspec.structs import replace
from support import ROOT, WIDE, lines, split, titled_texts

from merge_system.commands.session import Session
from merge_system.decide.planning import plan_without_resolvers
from merge_system.decide.review import context_for
from merge_system.git.objects import Blobs, edited
from merge_system.git.repo import open_repo
from merge_system.scan.runner import run_scanners
from merge_system.system.memo import KeptTables
from merge_system.system.progress import quiet

SCANNERS = ("three_way_diff", "scar_list", "shadow_conflict", "policy", "config_retention")
STEPS = 6


def files_of(case):
    files = {"base": {}, "fork": {}, "upstream": {}, "result": {}}
    for heading, body in split(re.compile(r"^--- (.+)\n", re.MULTILINE), case)[1]:
        version, _, path = heading.partition(" ")
        if version in files:
            files[version][path.removesuffix(" (deleted)")] = None if path.endswith(" (deleted)") else body
    return files


def cases():
    """Those with several files. Without MERGE_TEST_WIDE, a sample of them."""
    for scanner in SCANNERS:
        for path in sorted((ROOT / "fixtures/scanners" / scanner).glob("*.txt")):
            found = []
            for title, text in titled_texts(path):
                files = files_of(text)
                if len({name for version in files.values() for name in version}) > 1:
                    found.append(pytest.param(files, id=f"{scanner}: {title}"))
            is_whole = WIDE or path.stem == "moved_files"
            yield from found if is_whole else found[::12]


def plan_of(repo):
    job = Session(repo, None, quiet).preview_job("upstream", None)
    return plan_without_resolvers(repo, job.sides, job.config.parse(), quiet)


def entries_for(plan, files):
    return {path: None if text is None else plan.survey.blobs.add(text.encode()) for path, text in files.items()}


def outcome(context):
    scan = run_scanners(context, SCANNERS)
    assert not any("crashed" in gap.reason for _, gap in scan.unchecked), scan.unchecked
    findings = []
    for reported in (*scan.findings, *scan.choices):
        finding = reported.finding
        findings.append((reported.id, replace(finding, fix=None, narrowed=None), finding.fix and finding.fix()))
    return findings, scan.unchecked, scan.notes


def as_in_a_new_process(memo):
    tables = memo.get(KeptTables, KeptTables())
    return {KeptTables: KeptTables(tables.pickled(pickle.dumps))}


@pytest.mark.parametrize("files", list(cases()))
def test_each_file_of_a_result_can_change(fork, files):
    fork.build(files["base"], files["fork"], files["upstream"])
    chance = random.Random(1)
    with open_repo(fork.path).scratch() as repo:
        plan = plan_of(repo)
        survey = plan.survey
        by_hand = entries_for(plan, files["result"])
        start = edited(survey.merged, by_hand)
        paths = sorted({*survey.files, *by_hand})
        results = [(start, [])]
        for path in chance.sample(paths * 2, min(STEPS, 2 * len(paths))):
            entry = chance.choice([survey.fork, survey.upstream, survey.merged, {}]).get(path)
            waiting = [path] if path in survey.files and chance.random() < 0.2 else []
            results.append((edited(start, {path: entry}), waiting))
        expected = [outcome(replace(context_for(plan, *result), memo={})) for result in results]
        # Every result comes after another one, and the case's own comes last.
        memo = {}
        for result, wanted in reversed(list(zip(results, expected, strict=True))):
            memo = as_in_a_new_process(memo)
            assert outcome(replace(context_for(plan, *result), memo=memo)) == wanted


def paths_with_findings(fork, *edits):
    """For each of the results, which are scanned one after another. Each has its edits on top of those before."""
    found = []
    with open_repo(fork.path).scratch() as repo:
        plan = plan_of(repo)
        result, memo = plan.survey.merged, {}
        for files in edits:
            result = edited(result, entries_for(plan, files))
            memo = as_in_a_new_process(memo)
            findings = outcome(replace(context_for(plan, result, []), memo=memo))[0]
            assert findings == outcome(replace(context_for(plan, result, []), memo={}))[0]
            found.append({finding.path for _, finding, _ in findings})
    return found


def test_an_import_is_judged_again_when_its_old_module_is_back(fork):
    helpers = "def clean(text):\n    return text.strip()\n"
    own = "import helpers\n\nprint(helpers.clean(name))\n"
    fork.build({"helpers.py": helpers}, {"own.py": own}, {"helpers.py": None, "tools.py": helpers})
    followed, with_old_module = paths_with_findings(
        fork, {"own.py": own.replace("helpers", "tools")}, {"helpers.py": helpers}
    )
    assert "own.py" not in followed
    assert "own.py" in with_old_module


def test_a_replayed_edit_is_missed_again_when_it_leaves_its_new_file(fork):
    function = "def send(order):\n    check(order)\n    return post(order.address, order.items, TIMEOUT)\n"
    moved = function.replace("check(order)", "verify(order)").replace("order.items", "order.lines")
    rest = lines("rest", 30)
    fork.build(
        {"old.py": rest + function},
        {"old.py": rest + function.replace("TIMEOUT", "PATIENCE")},
        {"old.py": rest, "new.py": moved},
    )
    replayed, undone = paths_with_findings(
        fork, {"old.py": rest, "new.py": moved.replace("TIMEOUT", "PATIENCE")}, {"new.py": moved}
    )
    assert (replayed, undone) == (set(), {"old.py"})


def test_after_an_answer_no_other_file_is_read(fork):
    names = [f"part{number}.py" for number in range(4)]
    base = {name: lines(name[:-3]) for name in names}
    ours = {name: lines(name[:-3]) + f"{name[:-3]}_of_fork = load(1)\n" for name in names}
    theirs = {name: lines(name[:-3]) + f"def {name[:-3]}_of_upstream(): return 2\n" for name in names}
    fork.build(base, ours, theirs)
    with open_repo(fork.path).scratch() as repo:
        plan = plan_of(repo)
        survey = plan.survey
        first = replace(context_for(plan, survey.fork, []), memo={})
        assert len(outcome(first)[0]) == len(names)

        result = edited(survey.fork, {names[0]: survey.upstream[names[0]]})
        blobs = Blobs(repo)
        again = replace(context_for(plan, result, []), memo=as_in_a_new_process(first.memo), blobs=blobs)
        assert len(run_scanners(again, SCANNERS).findings) == len(names)
        assert set(blobs._cache) <= {entry.oid for entry in survey.files[names[0]].versions}
