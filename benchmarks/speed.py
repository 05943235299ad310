"""Time a dry run against `git merge-tree` on one merge, in turns, and print the ratio of the medians.

Both write their objects to an empty folder, so neither gains from an earlier turn.
"""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import corpus


def timed(command, folder, env=None):
    started = time.perf_counter()
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True)
    assert done.returncode in (0, 1), done.stderr
    return time.perf_counter() - started


def time_merge_tree(folder, fork, upstream):
    objects = corpus.git(folder, "rev-parse", "--path-format=absolute", "--git-path", "objects", text=True).strip()
    with tempfile.TemporaryDirectory() as scratch:
        env = os.environ | {"GIT_OBJECT_DIRECTORY": scratch, "GIT_ALTERNATE_OBJECT_DIRECTORIES": objects}
        return timed(["git", "merge-tree", "--write-tree", fork, upstream], folder, env)


def main():
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("folder", type=Path)
    arguments.add_argument("--fork", default="main")
    arguments.add_argument("--upstream", default="upstream")
    arguments.add_argument("--merge", help="also time `merge verify` on this commit")
    arguments.add_argument("--turns", type=int, default=5)
    options = arguments.parse_args()
    dry_run = ["merge", options.upstream, "--dry-run", "--fork", options.fork]
    commands = {"dry run": dry_run, "dry run --json": [*dry_run, "--json"]}
    if options.merge:
        commands["verify"] = ["merge", "verify", options.merge, "--fork", options.fork, "--upstream", options.upstream]
    turns = [
        [time_merge_tree(options.folder, options.fork, options.upstream)]
        + [timed(command, options.folder) for command in commands.values()]
        for _ in range(options.turns)
    ]
    medians = [statistics.median(times) for times in zip(*turns, strict=True)]
    times = dict(zip(("git merge-tree", *commands), medians, strict=True))
    for name, median in times.items():
        print(f"{name:<16}{median:6.2f} s {median / medians[0]:6.1f}x")


if __name__ == "__main__":
    main()
