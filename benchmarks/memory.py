"""Finish real syncs as their maintainers did, do each again, and count what is asked twice.

Each sync is made by the first `merge` on PATH in a scratch clone. Every question and every vetoed file gets the
maintainers' file, and what is still vetoed is waived. It is then done again after one more commit in the fork, and
with upstream `--later` commits on. For the second, git's merge of those commits into the first result is the reference.
"""

import json
import subprocess
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path

import corpus


class Scratch:
    def __init__(self, folder, row):
        self.folder = folder
        self.git("init", "-q", "-b", "main")
        objects = corpus.git(row["clone"], "rev-parse", "--path-format=absolute", "--git-path", "objects")
        (folder / ".git/objects/info/alternates").write_bytes(objects)
        self.git("config", "user.name", "Benchmark")
        self.git("config", "user.email", "benchmark@example.com")
        self.git("reset", "-q", "--hard", row["fork"])

    def git(self, *args):
        return corpus.git(self.folder, *args, text=True).strip()

    def merge(self, *args):
        done = subprocess.run(["merge", *args, "--json", "-C", self.folder], capture_output=True, text=True)
        if done.returncode > 1:
            raise RuntimeError(done.stderr)
        return json.loads(done.stdout)

    def take(self, commit, paths):
        known = set(self.git("ls-tree", "-r", "-z", "--name-only", commit).split("\0"))
        if present := paths & known:
            self.git("--literal-pathspecs", "checkout", commit, "--", *present)
        if absent := paths - known:
            self.git("--literal-pathspecs", "rm", "-qf", "--ignore-unmatch", "--", *absent)

    def merged_by_git(self, ours, theirs):
        """The tree, and the paths in conflict."""
        command = ["git", "-C", self.folder, "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z"]
        tree, *paths = subprocess.run([*command, ours, theirs], capture_output=True, text=True).stdout.split("\0")
        return tree, set(paths)

    def differing(self, one, other):
        return set(self.git("diff-tree", "-r", "-z", "--name-only", one, other).split("\0")) - {""}


def questions(report):
    return {file["path"] for file in report["files"] if file["status"] == "question"}


def open_vetoes(report):
    return [finding for finding in corpus.vetoes(report["findings"]) if not finding["waived"]]


def finish(scratch, row):
    """Returns the files that were asked about."""
    report = scratch.merge(row["upstream"], "--no-commit")
    asked = questions(report)
    scratch.take(row["merge"], asked)
    scratch.take(row["merge"], {veto["path"] for veto in open_vetoes(scratch.merge("status"))} - {""})
    report = scratch.merge("resume", "--no-commit")
    for path in questions(report):
        report = scratch.merge("answer", path, "edited")
    while vetoes := open_vetoes(report):
        report = scratch.merge("waive", *(veto["id"] for veto in vetoes), "--reason", "as the maintainers did")
    scratch.merge("resume")
    return asked


def later_upstream(scratch, row, distance):
    """A later commit of upstream's, on the way to another of the fork's syncs in the manifest."""
    for tip in row["other_upstreams"]:
        path = scratch.git("rev-list", "--first-parent", "--ancestry-path", "--reverse", f"{row['upstream']}..{tip}")
        if commits := path.split():
            return commits[:distance][-1]
    return None


def measure(distance, row):
    with tempfile.TemporaryDirectory() as folder:
        try:
            return redo(Scratch(Path(folder), row), row, distance)
        except (RuntimeError, subprocess.CalledProcessError) as error:
            return {"error": str(error)}


def redo(scratch, row, distance):
    asked = finish(scratch, row)
    first = scratch.git("rev-parse", "HEAD")
    scratch.git("reset", "-q", "--hard", row["fork"])
    (scratch.folder / "NOTES.txt").write_text("One more commit.\n")
    scratch.git("add", "-f", "NOTES.txt")
    scratch.git("commit", "-qm", "Add notes")
    again, tree = sync_again(scratch, row["upstream"])
    found = {
        "asked": asked,
        "same upstream: asked again": questions(again),
        "same upstream: vetoed again": {veto["path"] for veto in open_vetoes(again)},
        "same upstream: another result": scratch.differing(first, tree) - {"NOTES.txt"} - questions(again),
    }
    if later := later_upstream(scratch, row, distance):
        moved, tree = sync_again(scratch, later)
        reference, in_conflict = scratch.merged_by_git(first, later)
        changed = asked & scratch.differing(row["upstream"], later)
        found |= {
            "later upstream: asked before, unchanged": asked - changed,
            "later upstream: unchanged, asked again": (asked - changed) & questions(moved),
            "later upstream: changed, no new conflict": changed - in_conflict,
            "later upstream: changed, no new conflict, asked again": (changed - in_conflict) & questions(moved),
            "later upstream: changed, new conflict": changed & in_conflict,
            "later upstream: changed, new conflict, not asked": (changed & in_conflict) - questions(moved),
            "later upstream: another result": (asked & scratch.differing(reference, tree))
            - questions(moved)
            - in_conflict,
        }
    return {name: sorted(paths) for name, paths in found.items()}


def sync_again(scratch, upstream):
    """The report, and the tree of the working files. The run is then taken back."""
    report = scratch.merge(upstream, "--no-commit")
    scratch.git("add", "-u")
    tree = scratch.git("write-tree")
    scratch.merge("abort")
    return report, tree


def main():
    arguments = corpus.parser(__doc__)
    arguments.add_argument("--later", type=int, default=20, metavar="N", help="how many commits upstream moves on")
    corpus.add_details_option(arguments)
    options = arguments.parse_args()
    rows = corpus.read_rows(options)
    every_row = corpus.read_rows(arguments.parse_args([str(options.manifest), str(options.clones)]))
    for row in rows:
        row["other_upstreams"] = [other["upstream"] for other in every_row if other["repo"] == row["repo"]]
    totals = Counter()
    for row, found in corpus.each(partial(measure, options.later), rows, options.jobs):
        corpus.record(options, {"repo": row["repo"], "merge": row["merge"]} | found)
        if "error" not in found:
            totals.update({"syncs": 1} | {name: len(paths) for name, paths in found.items()})
    for name, number in totals.items():
        print(f"{name}: {number}")


if __name__ == "__main__":
    main()
