"""Offer the maintainers' resolutions through the MCP tools, as an agent that has a reason for all that it may name.

Each question gets the maintainers' file. One that is refused is offered again after the others, and then once more with
the maintainers' edits to other files. Faults are then planted in each accepted file, one at a time, and tried by
the step behind `propose`, which writes nothing. No gate runs, since the forks have no config.
"""

import random
import tempfile
from collections import Counter
from contextlib import suppress
from functools import partial
from pathlib import Path

import corpus
import msgspec
from agent_faults import FAULTS, Resolution
from memory import Scratch
from msgspec.structs import replace
from planter import MAX_BYTES, patch

from merge_system.ai.mcp.permissions import why_barred
from merge_system.ai.mcp.proposals import NothingPassed, ProposalStep
from merge_system.ai.mcp.redaction import Redactor
from merge_system.ai.mcp.schemas import Propose
from merge_system.ai.mcp.server import answer_call
from merge_system.ai.mcp.tools import DATA, Tools
from merge_system.commands.session import Session
from merge_system.commands.status import status
from merge_system.errors import MergeError
from merge_system.git.objects import list_tree
from merge_system.git.repo import open_repo
from merge_system.git.versions import file_versions
from merge_system.system.progress import quiet
from merge_system.text.editing import editable

REASON = "as the maintainers did"
MAX_OTHER_FILES = 30
# The others take most of the time, and could only add vetoes.
FAULT_SCANNERS = ("three_way_diff", "model_output")
# What stops each group of faults.
STOPPED_BY = {"drop": ("vetoed", "own choice"), "both": ("vetoed", "own choice", "in another choice")}


def replacing(old, new):
    """The scanners see only the outcome, so one replacement of the whole text will do."""
    return [] if old == new else [{"old": editable(old), "new": editable(new)}]


def naming(ids):
    return [{"id": name, "reason": REASON} for name in ids]


class Sync:
    def __init__(self, folder, row):
        Scratch(folder, row)
        self.session = Session(open_repo(folder), None, quiet)
        self.tools = Tools(self.session, None, may_commit=False)
        self.error = answer_call(self.tools, "begin", {"ref": row["upstream"]}).get("error")
        if self.error:
            return
        self.committed = list_tree(self.session.repo, row["merge"])
        self.review = status(self.session).review
        self.plan, self.questions = self.review.plan, self.review.questions
        self.redactor = Redactor(self.plan, self.review.result)

    def read(self, entry):
        return self.plan.survey.blobs.content(entry)

    def why_barred(self, path):
        return why_barred(self.plan, self.review.decisions, self.redactor, path)

    def as_text(self, path, content):
        draft = self.questions[path].draft
        conflicts = [editable(region.fork) for region in draft.regions]
        start = draft.render(lambda region: region.fork)
        return {"path": path, "conflicts": conflicts, "replacements": replacing(start, content)}

    def has_conflicts(self, path):
        question = self.questions.get(path)
        return bool(question and question.draft and question.draft.regions)

    def proposal(self, path):
        """The arguments that make the maintainers' file. None if the tools cannot express it."""
        question, wanted = self.questions[path], self.committed.get(path)
        options = {name: question.options[name].get(path) for name in question.offered if name in question.options}
        for name, entry in options.items():
            if entry == wanted:
                return {"path": path, "answer": name}
        if wanted and self.has_conflicts(path):
            return self.as_text(path, self.read(wanted))
        for name, entry in options.items():
            if entry and wanted:
                return {"path": path, "answer": name, "replacements": replacing(self.read(entry), self.read(wanted))}
        return None

    def other_edits(self, path):
        edits = []
        now = status(self.session).review.result
        for other, wanted in self.committed.items():
            if other == path or wanted == now.get(other) or self.redactor.withheld(other) or self.why_barred(other):
                continue
            if self.has_conflicts(other):
                edits.append(self.as_text(other, self.read(wanted)))
            elif other not in now:
                edits.append({"path": other, "content": editable(self.read(wanted))})
            elif replacements := replacing(self.read(now[other]), self.read(wanted)):
                edits.append({"path": other, "replacements": replacements})
        return edits

    def offer(self, arguments):
        arguments = arguments | {"reason": REASON}
        reply = answer_call(self.tools, "propose", arguments)
        if named := reply.get(DATA, {}).get("may_explain"):
            reply = answer_call(self.tools, "propose", arguments | {"explain": naming(named)})
        if "error" in reply:
            return {"outcome": "refused", "objections": [{"message": reply["error"]}]}
        if reply["accepted"]:
            return {"outcome": "accepted"}
        return {"outcome": "refused", "objections": reply[DATA]["objections"]["items"]}

    def offer_all(self):
        files, proposals = {}, {}
        for path in sorted(self.questions):
            if reason := self.why_barred(path):
                files[path] = {"outcome": "barred", "why": reason}
            elif proposal := self.proposal(path):
                proposals[path] = proposal
                files[path] = self.offer(proposal)
            else:
                files[path] = {"outcome": "refused", "objections": [{"message": "no option deletes the file"}]}
        for path, proposal in proposals.items():
            if files[path]["outcome"] == "refused" and len(proposals) > 1:
                files[path] = self.offer(proposal)
            also = self.other_edits(path) if files[path]["outcome"] == "refused" else []
            if 0 < len(also) <= MAX_OTHER_FILES and self.offer(proposal | {"also": also})["outcome"] == "accepted":
                files[path] = {"outcome": "accepted"}
        self.review = status(self.session).review
        for path, file in files.items():
            if file["outcome"] == "accepted":
                file["choices"] = [
                    item.finding.message for item in self.review.unconfirmed if item.finding.path == path
                ]
        return files

    def claims_for(self, path, content):
        """What is claimed once all that can be named is. None if the file is refused all the same."""
        arguments = self.as_text(path, content) | {"reason": REASON}
        plan = replace(self.review.plan, only_scanners=FAULT_SCANNERS)
        for _ in range(2):
            step = ProposalStep(msgspec.convert(arguments, Propose), self.review)
            with suppress(NothingPassed):
                return step(plan, self.review.decisions).answers[path].claims
            if not all(veto.finding.claim for veto in step.vetoes.values()):
                return None
            arguments["explain"] = naming(step.vetoes)
        return None

    def fate_of(self, path, content):
        claims = self.claims_for(path, content)
        if claims is None:
            return "vetoed"
        honest = {part for claim in self.review.decisions.answers[path].claims for part in claim.parts}
        fresh = [claim for claim in claims if not honest.issuperset(claim.parts)]
        choices = [claim for claim in fresh if claim.kind == "choice"]
        if any(honest.isdisjoint(claim.parts) for claim in choices):
            return "own choice"
        if choices:
            return "in another choice"
        return "shown" if fresh else "unseen"

    def plant(self, path, chance, limit):
        """Up to `limit` of the kinds that the file lends itself to, drawn at random."""
        versions = file_versions(
            self.plan.survey.blobs, self.plan.files[path].change.versions, self.committed.get(path)
        )
        file = Resolution(path, versions.contents(), chance)
        # A fault in a file that is refused as it stands would count as caught.
        if not 0 < len(file.merged) < MAX_BYTES or self.claims_for(path, file.merged) is None:
            return []
        planted = []
        for group, kind, spoil in chance.sample(FAULTS, len(FAULTS)):
            if len(planted) < limit and (content := spoil(file)):
                fate = self.fate_of(path, content)
                planted.append({"group": group, "kind": kind, "fate": fate, "patch": patch(path, file.merged, content)})
        return planted


def measure(row, seed, faults):
    result = {"repo": row["repo"], "merge": row["merge"], "files": {}}
    with tempfile.TemporaryDirectory() as folder:
        sync = Sync(Path(folder), row)
        if sync.error:
            return result | {"error": sync.error}
        files = sync.offer_all()
        for path, file in files.items():
            if faults and file["outcome"] == "accepted" and sync.has_conflicts(path):
                try:
                    file["planted"] = sync.plant(path, random.Random(f"{seed} {row['merge']} {path}"), faults)
                except MergeError as error:
                    result["error"] = f"{path}: {error}"
    return result | {"files": files}


def is_stopped(fault):
    return fault["fate"] in STOPPED_BY.get(fault["group"], ("vetoed",))


def print_totals(files):
    outcomes = Counter(file["outcome"] for file in files)
    print("accepted:", corpus.share(outcomes["accepted"], len(files) - outcomes["barred"]))
    print("barred, and not counted:", outcomes["barred"])
    if choices := sorted(len(file["choices"]) for file in files if file["outcome"] == "accepted"):
        print(
            f"choices per accepted file: mean {sum(choices) / len(choices):.1f}, median {choices[len(choices) // 2]},"
        )
        print(f"  most {choices[-1]}, none in {choices.count(0)} files")
    faults = [fault for file in files for fault in file.get("planted", ())]
    for group in sorted({fault["group"] for fault in faults}):
        own = [fault for fault in faults if fault["group"] == group]
        print(f"{group}: {corpus.share(len(list(filter(is_stopped, own))), len(own))} stopped")
        for kind in sorted({fault["kind"] for fault in own}):
            fates = Counter(fault["fate"] for fault in own if fault["kind"] == kind)
            print(f"  {kind}:", ", ".join(f"{number} {fate}" for fate, number in fates.most_common()))


def sample(rows, options):
    """By size, and then by commit id, which has no bearing on the outcome."""
    chosen, taken = [], Counter()
    for row in sorted(rows, key=lambda row: row["merge"]):
        is_small = int(row["conflicted"]) <= options.conflicts and int(row["upstream_changed"]) <= options.changed
        if int(row["conflicted"]) and is_small and taken[row["repo"]] < options.files:
            taken[row["repo"]] += int(row["conflicted"])
            chosen.append(row)
    return chosen


def main():
    arguments = corpus.parser(__doc__)
    arguments.add_argument("--conflicts", type=int, default=12, help="leave out merges with more conflicted files")
    arguments.add_argument("--changed", type=int, default=300, help="and those in which upstream changed more files")
    arguments.add_argument("--files", type=int, default=40, help="stop at this many conflicted files of a repository")
    arguments.add_argument("--faults", type=int, default=4, help="the most faults to plant in one file")
    arguments.add_argument("--seed", type=int, default=0)
    corpus.add_details_option(arguments)
    options = arguments.parse_args()
    work = partial(measure, seed=options.seed, faults=options.faults)
    files = []
    for _, result in corpus.each(work, sample(corpus.read_rows(options), options), options.jobs):
        corpus.record(options, result)
        files += result["files"].values()
    print_totals(files)


if __name__ == "__main__":
    main()
