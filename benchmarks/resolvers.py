"""Score merge, and the merge drivers found on PATH, against what maintainers committed.

Each file that git leaves in conflict is right (settled as the maintainers did), differs (settled
otherwise) or asked. Each is graded twice: with lines in any order, and with order counted where it
has a meaning. Shares are worked out per repository, then averaged.
"""

import functools
import json
import shutil
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import corpus
from scoring import agrees, agrees_in_order

from merge_system.commands.session import Session
from merge_system.commands.sync import dry_run
from merge_system.git.objects import list_tree
from merge_system.git.repo import open_repo, split_nul
from merge_system.syntax.languages import language_of
from merge_system.syntax.tree import Document
from merge_system.syntax.validity import parses_as_well
from merge_system.system.progress import quiet

# Each overwrites the file `fork`, and exits with 0 if no conflict is left.
PEERS = {
    "mergiraf": lambda path: ["mergiraf", "merge", "--git", "base", "fork", "upstream", "-p", path],
    "weave": lambda path: ["weave-driver", "base", "fork", "upstream", "7", path],
}
GRADES = {True: "right", False: "differs"}


def in_order(tool):
    return f"{tool}, in order"


def run_peer(name, path, contents):
    with tempfile.TemporaryDirectory() as folder:
        for version, content in zip(("base", "fork", "upstream"), contents, strict=True):
            Path(folder, version).write_bytes(content)
        try:
            done = subprocess.run(PEERS[name](path), cwd=folder, capture_output=True, timeout=30)
        except subprocess.TimeoutExpired:
            return None
        return None if done.returncode else Path(folder, "fork").read_bytes()


def merge_with_git(repo, row):
    """git's tree, and the blob ids of each conflicted path, by stage: "1" is the base, "2" the fork, "3" upstream."""
    merged = repo.call("merge-tree", "--write-tree", "-z", "--no-messages", row["fork"], row["upstream"])
    tree, *records = split_nul(merged.stdout)
    stages = defaultdict(dict)
    for record in records:
        details, _, path = record.partition("\t")
        _, oid, stage = details.split()
        stages[path][stage] = oid
    return tree, stages


def score_merge(peers, row):
    with open_repo(row["clone"]).scratch() as repo:
        started = time.perf_counter()
        review = dry_run(Session(repo, None, quiet), row["upstream"], row["fork"], []).review
        seconds = time.perf_counter() - started
        tree, stages = merge_with_git(repo, row)
        trees = review.proposed, list_tree(repo, row["merge"]), list_tree(repo, tree)
        blobs = review.plan.survey.blobs
        blobs.prefetch(tree.get(path) for tree in trees for path in stages)

        def content(entry):
            read = blobs.read(entry)
            return entry and (entry.oid.encode() if read is None else read)

        results = []
        for path, oids in stages.items():
            ours, maintainers, by_git = (content(tree.get(path)) for tree in trees)
            grades = {
                "merge": grade(review, path, agrees(ours, maintainers, by_git)),
                in_order("merge"): grade(review, path, agrees_in_order(path, ours, maintainers, by_git)),
            }
            for peer in peers:
                merged = None
                if "2" in oids and "3" in oids:
                    inputs = [repo.call("cat-file", "blob", oids[n]).stdout if n in oids else b"" for n in "123"]
                    merged = run_peer(peer, path, inputs)
                grades[peer] = grades[in_order(peer)] = "asked"
                if merged is not None:
                    grades[peer] = GRADES[agrees(merged, maintainers, by_git)]
                    grades[in_order(peer)] = GRADES[agrees_in_order(path, merged, maintainers, by_git)]
            file = review.plan.files[path]
            answer = review.answers.get(path)
            rules = {f"precedent: {answer.choice}"} if answer else {step.rule for step in file.resolution.steps}
            results.append(
                {
                    "repo": row["repo"],
                    "merge": row["merge"],
                    "seconds": seconds,
                    "needs_nobody": review.verdict == "clear",
                    "questions": len(review.questions),
                    "path": path,
                    "grades": grades,
                    "rules": sorted(rules),
                    "risk": file.risk,
                    "reason": file.reason,
                    "parses": path in review.questions or parses_like_inputs(blobs, file.change, ours),
                }
            )
        return results


def parses_like_inputs(blobs, change, result):
    language = language_of(change.path)
    inputs = [blobs.content(entry) for entry in (change.fork, change.upstream)]
    if language is None or not result or result in inputs:
        return True
    return parses_as_well(Document(language, result), [Document(language, text) for text in inputs])


def grade(review, path, equal):
    question = review.questions.get(path)
    if question is None:
        return GRADES[equal]
    if not question.recommended:
        return "asked"
    return "advised right" if equal else "advised otherwise"


def share(files, tool, *grades):
    by_repo = defaultdict(list)
    for file in files:
        by_repo[file["repo"]].append(file["grades"][tool] in grades)
    return statistics.mean(map(statistics.mean, by_repo.values()))


def summary(files, tool):
    right, differs = share(files, tool, "right"), share(files, tool, "differs")
    advised = share(files, tool, "advised right"), share(files, tool, "advised otherwise")
    line = f"right {right:6.1%}  differs {differs:5.1%} ({differs / (right + differs or 1):5.1%} of settled)"
    if not any(advised):
        return line
    taken = advised[0] / sum(advised)
    return f"{line}  advised right {advised[0]:5.1%}, otherwise {advised[1]:5.1%} ({taken:.1%} right)"


def sync_summary(files):
    """The syncs with no question and no veto, and all the files asked about for each 100 that git leaves."""
    by_repo = defaultdict(list)
    for file in files:
        by_repo[file["repo"]].append(file)
    unattended, asked = [], []
    for own in by_repo.values():
        syncs = {file["merge"]: file for file in own}.values()
        unattended.append(statistics.mean(sync["needs_nobody"] for sync in syncs))
        asked.append(sum(sync["questions"] for sync in syncs) / len(own))
    return f"need nobody {statistics.mean(unattended):5.1%}  asked {100 * statistics.mean(asked):.0f} for each 100"


def tally(title, groups):
    print(f"\n{title:<36}settled  differs  advised  otherwise")
    for name, files in sorted(groups.items()):
        grades = [file["grades"]["merge"] for file in files]
        columns = ""
        for good, bad in (("right", "differs"), ("advised right", "advised otherwise")):
            total = grades.count(good) + grades.count(bad)
            columns += f"{total:7} {grades.count(bad) / (total or 1):8.0%}  "
        print(f"{name:<36}{columns}")


def main():
    arguments = corpus.parser(__doc__)
    arguments.add_argument("--no-peers", action="store_true")
    arguments.add_argument("--details", type=Path, help="write each file's grades here, as JSON")
    options = arguments.parse_args()
    peers = [name for name in PEERS if shutil.which(PEERS[name]("")[0]) and not options.no_peers]
    scored = corpus.each(functools.partial(score_merge, peers), corpus.read_rows(options), options.jobs)
    files = [file for _, results in scored for file in results]
    if options.details:
        options.details.write_text(json.dumps(files))
    by_repo, by_rule, by_risk = defaultdict(list), defaultdict(list), defaultdict(list)
    for file in files:
        by_repo[file["repo"]].append(file)
        by_risk[f"{int(file['risk'] * 10) / 10:.1f} and up"].append(file)
        for rule in file["rules"]:
            by_rule[rule].append(file)
    for repo, own in by_repo.items():
        print(f"{repo:<32}{len(own):5}  {summary(own, 'merge')}  {sync_summary(own)}")
    tally("rule", by_rule)
    tally("risk", by_risk)
    broken = [file for file in files if not file["parses"]]
    print(f"\n{len(files)} conflicted files; {len(broken)} settled files fail to parse")
    for tool in ("merge", *peers):
        for name in (tool, in_order(tool)):
            print(f"{name:<20}{summary(files, name)}")
    print(sync_summary(files))


if __name__ == "__main__":
    main()
