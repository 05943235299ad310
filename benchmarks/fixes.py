"""How often does `merge fix` repair a stale use as the maintainers did?

Each merge is made again, with git's result for the cleanly merged files and the maintainers' for the conflicted ones.
The first `merge` on PATH then works out its repairs. A repair is equal if the maintainers' merge, or one of their next
commits, has each line that it writes, apart from white space. It is alike if they laid those lines out otherwise,
or changed more in them: their file then has the words that the repair brings, and has lost the lines that it replaces.
"""

import argparse
import json
import re
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

import corpus
from compile_errors import borrow_objects, git, merge_again

NEXT_COMMITS = 50
GRADES = ("equal", "alike", "different", "left broken")


def squeezed(text):
    return re.sub(r"\s+", "", text)


def changed_lines(patch):
    """By path, the lines that a patch removes and those that it adds."""
    files = {}
    for section in re.split(r"(?m)^--- (?=a/|/dev/null)", patch)[1:]:
        _, name, *lines = section.split("\n")
        removed = [line[1:] for line in lines if line.startswith("-")]
        added = [line[1:] for line in lines if line.startswith("+")]
        files[name.removeprefix("+++ b/")] = removed, added
    return files


def later_commits(clone, merge, tips):
    """The merge, and the commits that follow it on the way to the fork's later syncs."""
    listed = git(clone, "rev-list", "--ancestry-path", "--topo-order", "--reverse", f"^{merge}", *tips)
    return [merge, *listed.split()[:NEXT_COMMITS]]


def versions(clone, commits, path):
    """The file's distinct texts in these commits."""
    request = "".join(f"{commit}:{path}\n" for commit in commits)
    answers = git(clone, "cat-file", "--batch-check=%(objectname)", input=request).split("\n")
    blobs = dict.fromkeys(answer for answer in answers if " " not in answer)
    shown = (subprocess.run(["git", "-C", clone, "cat-file", "blob", blob], capture_output=True) for blob in blobs)
    return [done.stdout.decode(errors="replace") for done in shown if done.returncode == 0]


def grade_file(removed, added, texts):
    brought = set(re.findall(r"\w+", " ".join(added))) - set(re.findall(r"\w+", " ".join(removed)))
    grades = set()
    for text in texts:
        lines = set(map(squeezed, text.split("\n")))
        has_old = any(squeezed(line) in lines for line in set(removed) - set(added))
        if not has_old and all(squeezed(line) in lines for line in added):
            grades.add("equal")
        elif not has_old and brought <= set(re.findall(r"\w+", text)):
            grades.add("alike")
        else:
            grades.add("left broken" if has_old else "different")
    return min(grades, key=GRADES.index, default="different")


def checked_patches(repo, commit, ids):
    """By id, those of the repairs that pass the scanners. Only here are the files checked out, which is slow."""
    git(repo, "checkout", "-q", "--detach", commit)
    done = subprocess.run(["merge", "fix", "--dry-run", *ids, "-C", repo, "--json"], capture_output=True, text=True)
    if done.returncode > 1:
        raise RuntimeError(done.stderr)
    return {fix["id"]: fix["patch"] for fix in json.loads(done.stdout)["fixes"]}


def measure(row):
    result = {"repo": row["repo"], "merge": row["merge"], "repairs": [], "stale": 0}
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder).resolve()
        repo = scratch / "repo"
        borrow_objects(row["clone"], repo)
        try:
            commit, _ = merge_again(repo, row, scratch)
        except subprocess.CalledProcessError as error:
            return result | {"error": error.stderr[-500:]}
        report = corpus.verify(row | {"clone": repo, "merge": commit})
        if "error" in report:
            return result | {"error": report["error"]}
        stale = [finding for finding in report["findings"] if finding["scanner"] == "reverse_impact"]
        offered = [finding["id"] for finding in stale if finding["fix"]]
        patches = checked_patches(repo, commit, offered) if offered else {}
    repaired = [finding for finding in stale if finding["id"] in patches]
    commits = later_commits(row["clone"], row["merge"], row["tips"]) if repaired else []
    for finding in repaired:
        patch = patches[finding["id"]]
        files = changed_lines(patch).items()
        grades = [grade_file(*lines, versions(row["clone"], commits, path)) for path, lines in files]
        graded = {"grade": max(grades, key=GRADES.index), "patch": patch}
        result["repairs"].append(graded | {name: finding[name] for name in ("path", "fix", "fix_is_certain")})
    return result | {"stale": len(stale), "findings": stale}


def print_shares(title, results):
    repairs = [repair for result in results for repair in result["repairs"]]
    stale = sum(result["stale"] for result in results)
    print(f"\n{title}: {len(results)} merges; findings with a repair: {corpus.share(len(repairs), stale)}")
    certain = [repair for repair in repairs if repair["fix_is_certain"]]
    for label, own in (("all", repairs), ("certain", certain)):
        counts = Counter(repair["grade"] for repair in own)
        others = ", ".join(f"{counts[grade]} {grade}" for grade in GRADES[1:])
        print(f"  {label}: equal in {corpus.share(counts['equal'], len(own))}; {others}")


def main():
    arguments = corpus.parser(__doc__)
    corpus.add_details_option(arguments)
    options = arguments.parse_args()
    rows = corpus.read_rows(options)
    # The clones need no branches: the manifest's other merges show how each fork went on.
    every_row = corpus.read_rows(argparse.Namespace(**vars(options) | {"where": [], "per_repo": None}))
    for row in rows:
        row["tips"] = [other["merge"] for other in every_row if other["repo"] == row["repo"]]

    results = []
    for _, result in corpus.each(measure, rows, options.jobs):
        corpus.record(options, result)
        results.append(result)
        for repair in result["repairs"]:
            place = f"{result['repo']} {result['merge'][:10]} {repair['path']}"
            print(f"{repair['grade']}: {place}: {repair['fix']}", flush=True)
    for name in dict.fromkeys(row["repo"] for row in rows):
        print_shares(name, [result for result in results if result["repo"] == name])
    print_shares("In all", results)


if __name__ == "__main__":
    main()
