"""Time the dry run of each real merge against `git merge-tree`, and against `git merge` with mergiraf as its driver.

Each merge gets a throwaway checkout that borrows the clone's objects. Commands run in turns, one at a time.
"""

import shutil
import statistics
import tempfile
from pathlib import Path

import corpus
from commands import MERGIRAF
from speed import time_merge_tree, timed


def check_out(row, folder):
    objects = corpus.git(row["clone"], "rev-parse", "--path-format=absolute", "--git-path", "objects")
    corpus.git(folder, "init", "--quiet")
    (folder / ".git/objects/info/alternates").write_bytes(objects)
    corpus.git(folder, "reset", "--quiet", "--hard", row["fork"])


def one_turn(row, folder):
    fork, upstream = row["fork"], row["upstream"]
    times = {
        "merge-tree": time_merge_tree(folder, fork, upstream),
        "dry run": timed(["merge", upstream, "--dry-run"], folder),
        "verify": timed(["merge", "verify", row["merge"], "--fork", fork, "--upstream", upstream], folder),
    }
    if shutil.which("mergiraf"):
        identity = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com"]
        times["mergiraf"] = timed(["git", *identity, *MERGIRAF, "merge", "--no-commit", "--no-ff", upstream], folder)
        corpus.git(folder, "reset", "--quiet", "--hard", fork)
    return times


def measure(row, turns):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        check_out(row, folder)
        taken = [one_turn(row, folder) for _ in range(turns)]
    return {name: statistics.median(turn[name] for turn in taken) for name in taken[0]}


def summarise(results):
    for name in ("dry run", "verify"):
        seconds = statistics.median(times[name] for times in results)
        ratios = [times[name] / times["merge-tree"] for times in results]
        spread = f"from {min(ratios):.0f} to {max(ratios):.0f}"
        print(f"{name}: median {seconds:.2f} s, {statistics.median(ratios):.1f} times merge-tree, {spread}")
    if "mergiraf" in results[0]:
        median = statistics.median(times["mergiraf"] / times["dry run"] for times in results)
        total = sum(times["mergiraf"] for times in results) / sum(times["dry run"] for times in results)
        print(f"times as fast as git with mergiraf: {median:.2f} at the median, {total:.2f} in total")


def main():
    arguments = corpus.parser(__doc__)
    arguments.add_argument("--turns", type=int, default=3)
    options = arguments.parse_args()
    results = []
    for row in corpus.read_rows(options):
        results.append(measure(row, options.turns))
        times = "  ".join(f"{name} {seconds:.2f}" for name, seconds in results[-1].items())
        print(row["repo"], row["merge"][:10], times, flush=True)
    summarise(results)


if __name__ == "__main__":
    main()
