"""Rebase a fork's commits with git, with git and mergiraf, and with merge, and count where each stops.

Each works in a throwaway clone. Every stop gets the same resolution: the patch's side of each open conflict, and the
patch's version of a file that one side lacks. What merge asks beyond conflicts is taken as it recommends, and its
vetoes are waived.
"""

import argparse
import json
import os
import re
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

from commands import MERGIRAF

# In a rebase, git puts the patch's lines last.
CONFLICT = re.compile(rb"(?ms)^<{7} .*?^={7}\r?\n(.*?)^>{7} [^\n]*\n")
SETTINGS = {"user.name": "Benchmark", "user.email": "benchmark@localhost", "merge.conflictStyle": "diff3"}


def run(folder, *command):
    return subprocess.run(command, cwd=folder, capture_output=True, env=os.environ | {"GIT_EDITOR": "true"})


def check_out(source, folder, fork):
    objects = run(source, "git", "rev-parse", "--path-format=absolute", "--git-path", "objects").stdout
    run(folder, "git", "init", "-q")
    (folder / ".git/objects/info/alternates").write_bytes(objects)
    for name, value in SETTINGS.items():
        run(folder, "git", "config", name, value)
    done = run(folder, "git", "checkout", "-q", "-b", "fork", fork)
    assert done.returncode == 0, done.stderr


def take_patch(folder, path):
    file = folder / os.fsdecode(path)
    if file.is_file() and CONFLICT.search(file.read_bytes()):
        file.write_bytes(CONFLICT.sub(rb"\1", file.read_bytes()))
    elif run(folder, "git", "checkout", "--theirs", "--", path).returncode:
        run(folder, "git", "rm", "-qf", "--", path)
    run(folder, "git", "add", "--", path)


def with_git(folder, upstream, settings=()):
    counts = Counter()
    done = run(folder, "git", *settings, "rebase", upstream)
    while done.returncode:
        paths = run(folder, "git", "diff", "--name-only", "-z", "--diff-filter=U").stdout.split(b"\0")[:-1]
        assert paths, done.stderr
        counts.update({"stops": 1, "files": len(paths)})
        for path in paths:
            take_patch(folder, path)
        done = run(folder, "git", *settings, "rebase", "--continue")
    return counts


def merge(folder, *arguments):
    done = run(folder, "merge", *arguments, "--json")
    assert done.returncode in (0, 1), done.stderr
    return json.loads(done.stdout)


def answer_for(file, *, is_patch):
    if not is_patch:
        return file["recommended"] or "edited"
    if file["lane"] == "deleted_only":
        return "keep" if file["fork_path"] else "delete"
    return "fork" if file["git_conflict"] else "fork-file"


def with_merge(folder, upstream):
    """A stop's answers go in one sheet, because each command scans the result again."""
    counts, stops = Counter(), set()
    sheet = folder / ".git" / "answers.yaml"
    report = merge(folder, upstream, "--rebase")
    while report["stage"] != "committed":
        is_patch = any(patch["status"] in ("question", "waiting") for patch in report["patches"])
        asked = [file for file in report["files"] if file["status"] == "question"]
        vetoes = [] if asked else open_vetoes(report)
        assert asked or vetoes, report["remarks"]
        if is_patch:
            stops.add(report["fork"])
            counts.update({"files": len(asked), "vetoes at patches": len(vetoes)})
        else:
            counts.update({"questions at the end": len(asked), "vetoes at the end": len(vetoes)})
        decisions = {
            "version": 1,
            "fork": report["fork"],
            "upstream": report["upstream"],
            "questions": [{"path": file["path"], "answer": answer_for(file, is_patch=is_patch)} for file in asked],
        }
        if vetoes:
            merge(folder, "waive", *vetoes, "--reason", "Benchmark")
        sheet.write_text(json.dumps(decisions))
        report = merge(folder, "resume", "--decisions", sheet)
    counts.update(patch["status"] for patch in report["patches"])
    return Counter(stops=len(stops)) + counts


def open_vetoes(report):
    return [item["id"] for item in report["findings"] if item["severity"] == "veto" and not item["waived"]]


def cpu_seconds():
    times = os.times()
    return times.children_user + times.children_system


def main():
    tools = {
        "git": with_git,
        "mergiraf": lambda folder, upstream: with_git(folder, upstream, MERGIRAF),
        "merge": with_merge,
    }
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("repository", type=Path)
    arguments.add_argument("fork")
    arguments.add_argument("upstream")
    arguments.add_argument("--tool", action="append", choices=tools, help="by default all; each must be on the PATH")
    options = arguments.parse_args()
    names = run(options.repository, "git", "rev-parse", options.fork, options.upstream).stdout
    fork, upstream = names.decode().split()
    for name in options.tool or tools:
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary)
            check_out(options.repository, folder, fork)
            started, used = time.perf_counter(), cpu_seconds()
            counts = tools[name](folder, upstream)
            seconds, used = time.perf_counter() - started, cpu_seconds() - used
            if name == "merge":
                counts["vetoes from verify"] = len(open_vetoes(merge(folder, "verify")))
            print(f"{name:<10}{seconds:6.1f} s, {used:6.1f} s of CPU  {dict(counts)}", flush=True)


if __name__ == "__main__":
    main()
