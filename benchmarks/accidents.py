"""Label the vetoes and choices in noise.py's details from history, and show what predicts an accident.

A dropped change was an accident if the fork put most of its lines back, in the same file, within its next 50
first-parent commits. A finding that gives no `text` gets no label. The clones need their branches.
"""

import argparse
import json
import re
import statistics
from collections import Counter, defaultdict
from pathlib import Path

import corpus

from merge_system.git.objects import look_up
from merge_system.git.repo import open_repo

WINDOW = 50


def find_tip(repo, merge):
    """HEAD if it has the merge, or else the newest branch that has."""
    if repo.call("merge-base", "--is-ancestor", merge, "HEAD").returncode == 0:
        return "HEAD"
    newest = ["--sort=-committerdate", "--count=1", "--format=%(objectname)"]
    return repo.text("for-each-ref", "--contains", merge, *newest, "refs/heads", "refs/remotes")


def later_commits(repo, merge, tip):
    """The tip's first-parent commits that have the merge, oldest first.

    A merge that came through a pull request is not itself on that line, so the two lists are taken apart.
    """
    descendants = set(repo.text("rev-list", "--ancestry-path", f"{merge}..{tip}").split())
    mainline = repo.text("rev-list", "--first-parent", "--reverse", f"{merge}..{tip}").split()
    return [commit for commit in mainline if commit in descendants][:WINDOW]


def count_lines(lines):
    """Layout and trailing separators do not count, nor does a line of brackets alone."""
    return Counter("".join(line.split()).rstrip(",;") for line in lines if re.search(r"\w", line))


class History:
    """The files of one merge, and what became of them."""

    def __init__(self, repo, result, commits):
        self.repo, self.result, self.commits = repo, result, commits
        self.versions = {}

    def lines(self, oid):
        if oid not in self.versions:
            content = self.repo.run("cat-file", "-p", oid) if oid else b""
            self.versions[oid] = count_lines(content.decode(errors="replace").split("\n"))
        return self.versions[oid]

    def repair_of(self, item):
        """The first commit that has the dropped change again, if any."""
        commits = [self.result[item["side"]], self.result["merge"], *self.commits]
        own, merged, *later = look_up(self.repo, [(commit, item["path"]) for commit in commits])
        for commit, oid in zip(self.commits, later, strict=True):
            # A file that goes may only have been renamed. That is a repair only if the side had deleted it.
            if oid is None and own is not None:
                continue
            if is_put_back(item, self.lines(merged), self.lines(oid)):
                return commit
        return None


def is_put_back(item, merged, later):
    lines = list(count_lines(item["text"]))
    if item.get("back"):
        concerned = [line for line in lines if merged[line]]
        repaired = [line for line in concerned if later[line] < merged[line]]
    else:
        # Where the merge has all the lines, it lost one of several copies.
        concerned = [line for line in lines if not merged[line]] or lines
        repaired = [line for line in concerned if later[line] > merged[line]]
    return len(repaired) > len(concerned) / 2


def label(result, clone, tip):
    """Give each veto and choice that history can speak of a `repair`: a commit, or None."""
    repo = open_repo(clone)
    tip = tip or find_tip(repo, result["merge"])
    commits = later_commits(repo, result["merge"], tip) if tip else []
    if not commits:
        print("no later history:", result["repo"], result["merge"][:10])
        return
    history = History(repo, result, commits)
    for item in vetoes_and_choices(result):
        if item.get("side") and count_lines(item.get("text") or []):
            item["repair"] = history.repair_of(item)


def vetoes_and_choices(result):
    return corpus.vetoes(result["findings"]) + result["choices"]


def print_rates(title, items, names_of):
    groups = defaultdict(list)
    for item in items:
        for name in names_of(item):
            groups[name].append(item)
    print(f"\nby {title}:")
    for name, own in sorted(groups.items()):
        accidents = [item for item in own if item["repair"]]
        print(f"  {name}: {corpus.share(len(accidents), len(own))}")


def print_order(results):
    """How early accidents come in `findings`. Choices are listed apart, so they have no place in that order."""
    firsts, places, early = [], [], 0
    for result in results:
        findings = result["findings"]
        indexes = [index for index, finding in enumerate(findings) if finding.get("repair")]
        if not indexes:
            continue
        firsts.append(indexes[0] + 1)
        places += [(index + 0.5) / len(findings) for index in indexes]
        if findings[indexes[0]]["path"] in corpus.first_files(findings):
            early += 1
    if not firsts:
        return
    print("\nin merges with an accident among the vetoes:")
    print(f"  one is the first finding: {corpus.share(firsts.count(1), len(firsts))}")
    print(f"  one is in the first three files: {corpus.share(early, len(firsts))}")
    print(f"  median rank of the first: {statistics.median(firsts):g}")
    print(f"  mean place of all, from 0 at the top to 1 (chance gives 0.5): {statistics.mean(places):.2f}")


def main():
    arguments = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    arguments.add_argument("findings", type=Path, help="what `noise.py --details` wrote")
    arguments.add_argument("clones", type=Path, help="a folder with a clone of OWNER/NAME at OWNER+NAME or OWNER/NAME")
    arguments.add_argument(
        "--tip", action="append", default=[], metavar="OWNER/NAME=REV", help="the fork's branch, if it is not HEAD"
    )
    corpus.add_details_option(arguments)
    options = arguments.parse_args()
    tips = dict(tip.split("=", 1) for tip in options.tip)
    results = [json.loads(line) for line in options.findings.read_text().splitlines()]
    for result in results:
        if vetoes_and_choices(result):
            label(result, corpus.find_clone(options.clones, result["repo"]), tips.get(result["repo"]))
        corpus.record(options, result)
    items = [item for result in results for item in vetoes_and_choices(result)]
    labelled = [item for item in items if "repair" in item]
    accidents = [item for item in labelled if item["repair"]]
    print(f"accidents: {corpus.share(len(accidents), len(labelled))}; {len(items) - len(labelled)} more have no label")
    print_rates("scanner", labelled, lambda item: [item.get("scanner", "choice")])
    print_rates("side", labelled, lambda item: [item["side"]])
    print_rates("sign", labelled, lambda item: item.get("signs") or ["(none)"])
    print_order(results)


if __name__ == "__main__":
    main()
