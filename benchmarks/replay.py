"""Dry-run and verify every merge of a manifest, and check the plan against git itself.

A merge passes if nothing crashes, every path on which the sides differ or git conflicts is in the
plan, and the result is git's own tree wherever git merges cleanly and nothing is asked.
"""

import argparse
import json
import statistics
import sys
import time
import traceback
from collections import Counter

import corpus

from merge_system.commands.session import Session
from merge_system.commands.sync import dry_run
from merge_system.commands.verify import verify
from merge_system.git.objects import list_tree
from merge_system.git.repo import open_repo, split_nul
from merge_system.system.progress import quiet


def replay(row):
    try:
        with open_repo(row["clone"]).scratch() as repo:
            session = Session(repo, None, quiet)
            started = time.perf_counter()
            review = dry_run(session, row["upstream"], row["fork"], []).review
            seconds = time.perf_counter() - started
            verified = verify(session, row["merge"], row["fork"], row["upstream"]).review
            verify_seconds = time.perf_counter() - started - seconds
            return {
                "seconds": seconds,
                "verify_seconds": verify_seconds,
                "faults": [*faults(repo, row, review), *crashes(review), *crashes(verified)],
                "verdict": review.verdict,
                "verified": verified.verdict,
            }
    except Exception:
        return {"faults": [traceback.format_exc()]}


def crashes(review):
    return [item.reason for _, item in review.scan.unchecked if "scanner crashed" in item.reason]


def faults(repo, row, review):
    sides = row["fork"], row["upstream"]
    names = {name for file in review.plan.files.values() for name in file.change.names}
    differing = split_nul(repo.run("diff-tree", "-r", "-z", "--name-only", *sides))
    merged = repo.call("merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", *sides)
    tree, *conflicted = split_nul(merged.stdout)
    if missing := set(differing + conflicted) - names:
        yield f"not in the plan: {sorted(missing)[:5]}"
    is_left_to_git = merged.returncode == 0 and not review.questions and not review.answers
    if is_left_to_git and review.result != list_tree(repo, tree):
        yield "the result is not git's tree"


def main():
    arguments = corpus.parser(__doc__)
    arguments.add_argument("--details", type=argparse.FileType("w", 1), help="write a line of JSON for each merge here")
    options = arguments.parse_args()
    results = []
    for row, result in corpus.each(replay, corpus.read_rows(options), options.jobs):
        results.append(result)
        if options.details:
            print(json.dumps({"repo": row["repo"], "merge": row["merge"], **result}), file=options.details)
        for fault in result["faults"]:
            print(row["repo"], row["merge"][:10], fault, flush=True)
    failed = sum(1 for result in results if result["faults"])
    finished = [result for result in results if "seconds" in result]
    seconds = [result["seconds"] for result in finished]
    print(f"{len(results)} merges, {failed} with a fault")
    print("dry run:", dict(Counter(result["verdict"] for result in finished)))
    print("verify: ", dict(Counter(result["verified"] for result in finished)))
    print(f"planning and scanning: median {statistics.median(seconds):.2f} s, longest {max(seconds):.2f} s")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
