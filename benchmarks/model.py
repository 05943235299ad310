"""Run a model on real conflicts that no rule settles, and score it against what the maintainers committed.

From each merge it takes the first files whose conflicts are short enough for a small model. Only the executor
and the judge are used.
"""

from collections import Counter

import corpus
from scoring import agrees

from merge_system.ai.guardrails import why_withheld
from merge_system.ai.model.lane import Lane
from merge_system.commands.session import Session
from merge_system.config.settings import Model, Roles
from merge_system.decide.decisions import Decisions
from merge_system.git.objects import list_tree
from merge_system.git.repo import open_repo, split_nul
from merge_system.system.progress import quiet


def short_conflicts(plan, questions, max_bytes):
    for path, question in questions.items():
        if question.file.ask != "conflict" or not question.draft or why_withheld(plan, path):
            continue
        if sum(len(region.marked()) for region in question.draft.regions) <= max_bytes:
            yield path


def score_merge(row, settings, options):
    with open_repo(row["clone"]).scratch() as repo:
        plan = Session(repo, None, quiet).plan(row["upstream"], row["fork"])
        questions = plan.open_questions(Decisions())
        chosen = list(short_conflicts(plan, questions, options.max_bytes))[: options.per_merge]
        advice_by_path = Lane(plan, settings, Decisions(), plan.files.keys() - chosen).run(quiet)
        by_git = split_nul(repo.call("merge-tree", "--write-tree", "-z", row["fork"], row["upstream"]).stdout)[0]
        trees = list_tree(repo, row["merge"]), list_tree(repo, by_git)
        for path, advice in advice_by_path.items():
            maintainers, marked = (plan.survey.blobs.read(tree[path]) if path in tree else None for tree in trees)
            faults = {fault.partition(":")[0] for attempt in advice.attempts for fault in attempt.faults}
            if advice.texts is not None:
                content = advice.files.get(path, questions[path].draft.filled(advice.texts))
                outcome = "right" if agrees(content, maintainers, marked) else "differs"
                if advice.needs_a_person:
                    outcome += ", with a choice or new text"
                if advice.held:
                    outcome += ", with no verdict from the judge"
            elif not advice.is_complete:
                outcome = "no answer from the server"
            elif "the judge" in faults:
                outcome = "blocked by the judge"
            else:
                outcome = "vetoed" if any(" " not in fault for fault in faults) else "unsure or malformed"
            yield path, outcome


def main():
    arguments = corpus.parser(__doc__)
    arguments.add_argument("--provider", default="openai")
    arguments.add_argument("--name", required=True)
    arguments.add_argument("--base-url", default="")
    arguments.add_argument("--max-bytes", type=int, default=600, help="of all conflicts in a file, with their markers")
    arguments.add_argument("--per-merge", type=int, default=2)
    options = arguments.parse_args()
    roles = Roles(analyst="off")
    settings = Model(options.provider, options.name, options.base_url, "", roles, 10**9, 400, options.jobs, 3600)
    outcomes = Counter()
    for row in corpus.read_rows(options):
        for path, outcome in score_merge(row, settings, options):
            print(row["repo"], row["merge"][:10], path, outcome, flush=True)
            outcomes[outcome] += 1
    silent = outcomes["unsure or malformed"] + outcomes["no answer from the server"]
    print(f"\n{outcomes.total()} files, {outcomes.total() - silent} with a proposal")
    for outcome, number in outcomes.most_common():
        print(f"{number:4}  {outcome}")


if __name__ == "__main__":
    main()
