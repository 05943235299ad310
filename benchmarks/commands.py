"""Time each command once in a throwaway checkout of a fork, beside git. The merge is begun and then aborted."""

import argparse
import random
import shutil
import statistics
from pathlib import Path

import corpus
from speed import time_merge_tree, timed

MERGIRAF = ["-c", "merge.default=mergiraf", "-c", "merge.mergiraf.driver=mergiraf merge --git %O %A %B -p %P"]


def time_why(folder, ref):
    """The median, for the first lines of files that the fork has changed."""
    changed = corpus.git(folder, "diff", "--name-only", "--diff-filter=M", f"{ref}...HEAD", text=True).splitlines()
    paths = random.Random(1).sample(changed, min(5, len(changed)))
    return statistics.median(timed(["merge", "why", f"{path}:1", "--upstream", ref], folder) for path in paths)


def main():
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("folder", type=Path)
    arguments.add_argument("ref")
    options = arguments.parse_args()
    folder, ref = options.folder, options.ref
    times = {"git merge-tree": statistics.median(time_merge_tree(folder, "HEAD", ref) for _ in range(3))}
    if shutil.which("mergiraf"):
        times["with mergiraf"] = timed(["git", *MERGIRAF, "merge", "--no-commit", "--no-ff", ref], folder)
        corpus.git(folder, "merge", "--abort")
    commands = {
        "dry run": [ref, "--dry-run"],
        "delta": ["delta", ref],
        "audit": ["audit", "--upstream", ref, "--limit", "5"],
        "merge": [ref, "--no-commit"],
        "status": ["status"],
        "resume": ["resume", "--no-commit", "--accept-recommended"],
        "abort": ["abort"],
    }
    times |= {name: timed(["merge", *words], folder) for name, words in commands.items()}
    times["why"] = time_why(folder, ref)
    for name, seconds in times.items():
        print(f"{name:<16}{seconds:6.2f} s {seconds / times['git merge-tree']:6.1f}x")


if __name__ == "__main__":
    main()
