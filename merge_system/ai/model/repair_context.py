"""What the executor is shown when it is to repair the merge: the problems, and the files that they concern."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from merge_system.ai.guardrails import Secrecy
from merge_system.ai.model.feedback import veto_fault
from merge_system.ai.model.prompt_context import MAX_EXECUTOR_CHARACTERS, Briefs, quoted
from merge_system.decide.decisions import Plan
from merge_system.git.objects import Tree
from merge_system.git.repo import encode
from merge_system.scan.runner import Reported
from merge_system.syntax.keywords import KEYWORDS
from merge_system.text.diff import hunks, split_lines, word_set

_MAX_PROBLEMS = 20
_WHOLE_FILE_LINES = 150
_AROUND = 20
_MAX_PLACES = 3
_RELATED_CHARACTERS = 12_000


def repair_brief(plan: Plan, tree: Tree, problems: Sequence[Reported], drafted: Collection[str]) -> str:
    """`tree` has the model's results for the files in `drafted`. What does not fit is left out, the least first."""
    secrecy, briefs = Secrecy(plan, tree), Briefs(plan)
    problems = problems[:_MAX_PROBLEMS]
    places: dict[str, list[int]] = defaultdict(list)
    for problem in problems:
        finding = problem.finding
        places[finding.path].append((finding.line or 1) - 1)
    named = [*places]
    for problem in problems:
        named += problem.finding.related
        named += [word for word in re.split("[ ,]", problem.finding.cause) if word in plan.files]
    paths = [path for path in dict.fromkeys((*named, *drafted)) if path in tree and not secrecy.withheld(path)]

    parts = [_excerpt(plan, tree, path, places[path]) for path in paths]
    parts += [briefs.changes(plan.files[path].change, None) for path in paths if path in plan.files]
    text = quoted("Problems", "\n".join(veto_fault(problem, secrecy).for_model for problem in problems))
    for part in parts:
        if len(text) + len(part) <= MAX_EXECUTOR_CHARACTERS:
            text += part
    return text


def related_files(plan: Plan, tree: Tree, vetoes: Sequence[Reported], paths: Iterable[str]) -> str:
    """`paths`, around the first lines that have a name which one of `vetoes` quotes."""
    names = word_set(encode(" ".join(code for veto in vetoes for code in veto.finding.quoted))) - KEYWORDS
    text = ""
    for path in paths:
        lines = split_lines(plan.survey.blobs.content(tree[path]))
        places = [index for index, line in enumerate(lines) if not names.isdisjoint(word_set(line))]
        part = _excerpt(plan, tree, path, places[:_MAX_PLACES])
        if len(text) + len(part) <= _RELATED_CHARACTERS:
            text += part
    return text


def _excerpt(plan: Plan, tree: Tree, path: str, places: Sequence[int]) -> str:
    """Of a long file: its imports, and the lines around the problems and around what replaced the conflicts."""
    blobs = plan.survey.blobs
    lines = split_lines(blobs.content(tree[path]))
    spans = [range(len(lines))]
    if len(lines) > _WHOLE_FILE_LINES:
        written = hunks(split_lines(blobs.content(plan.tree.get(path))), lines)
        spans = _spans_around([0, *places, *(hunk.new_start for hunk in written)])
    text = quoted("File, as it is now", path)
    for span in spans:
        text += quoted(f"From line {span.start + 1}", b"".join(lines[span.start : span.stop]))
    return text


def _spans_around(places: Iterable[int]) -> list[range]:
    spans: list[range] = []
    for place in sorted(places):
        start = max(place - _AROUND, 0)
        if spans and start <= spans[-1].stop:
            start = spans.pop().start
        spans.append(range(start, place + _AROUND + 1))
    return spans
