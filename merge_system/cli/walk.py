"""Going through the open questions and the repairs in the terminal, one key each."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

import click
from click import style

from merge_system.cli.keyboard import Keyboard
from merge_system.commands.fix import fixing
from merge_system.commands.open_merge import OpenMerge, as_seen
from merge_system.decide.conflict_answers import OpenConflicts
from merge_system.decide.decisions import answer, combined, file_state, is_hand_edited, open_conflicts
from merge_system.decide.offers import offers_in
from merge_system.decide.question_details import commits_behind, describe_drops
from merge_system.decide.questions import Question, grouped
from merge_system.errors import MergeError
from merge_system.git.objects import show_diff
from merge_system.plan.sides import SIDES
from merge_system.report.fixes import render_fix, unchecked_view
from merge_system.report.terminal_layout import dim
from merge_system.report.view_model import finding_view
from merge_system.scan.runner import Reported
from merge_system.system.programs import away_from_checkout
from merge_system.text.display import block, count, one_line
from merge_system.text.draft import Region
from merge_system.text.editing import shown_lines

_KEYS = {"fork": "f", "upstream": "u", "fork-file": "F", "upstream-file": "U", "keep": "k", "delete": "d"}
_KEYS |= {"proposal": "p", "both": "b", "both-reversed": "B"}
_COLOURS = {"base": None, "fork": "magenta", "upstream": "cyan"}
_LINES = 12
_REGIONS = 3
_QUOTED = 3
_ITEMS = 5


class _Quit(Exception):
    pass


_keyboard = Keyboard()


def _key(prompt: str, allowed: Mapping[str, str]) -> str:
    click.echo(f"{prompt} ", nl=False)
    try:
        key = _keyboard.read((*allowed, "q"))
    except (EOFError, KeyboardInterrupt):
        key = "q"
    click.echo(allowed.get(key, "quit"))
    if key == "q":
        raise _Quit
    return allowed[key]


def _agrees(question: str) -> bool:
    return _key(f"\n{question} [Y/n]", {"y": "yes", "Y": "yes", "\r": "yes", "n": "no", "N": "no"}) == "yes"


def offer_walk(open_merge: OpenMerge, *, commit: bool) -> bool:
    """Whether anything was done."""
    before = open_merge.outcome
    with suppress(_Quit):
        is_agreed = False
        while _walk(open_merge, commit=commit, is_agreed=is_agreed) and (series := open_merge.outcome.series):
            is_agreed = True
            open_merge.session.progress("")
            click.echo(style(f"\n{one_line(series.position)}", bold=True))
    return open_merge.outcome is not before


def _walk(open_merge: OpenMerge, *, commit: bool, is_agreed: bool) -> bool:
    """Whether a series has gone on to another run that needs a person."""
    groups = grouped(open_merge.review.questions.values())
    offers = offers_in(open_merge.review)
    if not groups and not offers:
        return False
    items = count(len(groups), "question") if groups else count(len(offers), "repair")
    if not is_agreed and not _agrees(f"Go through the {items} here? (`merge ui` shows them in a browser)"):
        return False
    for number, group in enumerate(groups, 1):
        _ask(open_merge, group, f"{number} of {len(groups)}")
    _offer_repairs(open_merge)
    if not commit or open_merge.review.verdict != "clear":
        return False
    if not _agrees("All is clear. Go on?" if open_merge.outcome.series else "All is clear. Commit the merge?"):
        return False
    sides = open_merge.review.plan.survey.sides
    open_merge.finish()
    return open_merge.outcome.stage == "open" and open_merge.review.plan.survey.sides != sides


def _offer_repairs(open_merge: OpenMerge) -> None:
    """Each is shown as it would be after those before it. Enter takes only one that is certain."""
    for name in list(offers_in(open_merge.review)):
        offer = offers_in(open_merge.review).get(name)
        if offer is None:
            continue
        click.echo("\n".join(["", *render_fix(unchecked_view(open_merge.review, offer))]), nl=False)
        keys = {"y": "yes", "Y": "yes", "n": "no", "N": "no", "\r": "yes" if offer.is_certain else "no"}
        if _key(f"Make this repair? {'[Y/n]' if offer.is_certain else '[y/N]'}", keys) == "no":
            continue
        try:
            open_merge.decide([fixing(open_merge.session, [name])])
        except MergeError as error:
            click.echo(style(one_line(str(error)), fg="red"))
            open_merge.refresh()
        open_merge.session.progress("")


def _ask(open_merge: OpenMerge, group: Sequence[Question], place: str) -> None:
    while group := [question for question in group if question.path in open_merge.review.questions]:
        choice = _prompt(open_merge, group, place)
        if choice == "one file at a time":
            for question in group:
                _ask(open_merge, [question], place)
        if choice in ("skip", "one file at a time"):
            return
        try:
            _act(open_merge, group, choice)
        except (MergeError, click.ClickException) as error:
            click.echo(style(one_line(str(error)), fg="red"))
            open_merge.refresh()


def _prompt(open_merge: OpenMerge, group: Sequence[Question], place: str) -> str:
    """Show the question, and return the answer or the action whose key is pressed."""
    first = group[0]
    choices = [choice for choice in first.offered if all(choice in question.options for question in group)]
    agreed = first.recommended if all(question.recommended == first.recommended for question in group) else None
    click.echo("\n".join(_describe(open_merge, group, choices, agreed, place)))
    if len(group) > 1:
        actions = {"x": "one file at a time"}
    elif first.draft:
        actions = {"e": "edit", "c": "one conflict at a time"}
    else:
        actions = {"e": "edit"}
    actions |= {"v": "view all", "s": "skip"}
    legend = "   ".join(f"{key} {action}" for key, action in actions.items())
    click.echo(style(f"  {legend}   q quit", dim=True))
    keys = {_KEYS[choice]: choice for choice in choices}
    if agreed:
        keys["\r"] = agreed
    return _key(style(">", bold=True), keys | actions)


def _act(open_merge: OpenMerge, group: Sequence[Question], choice: str) -> None:
    first, paths = group[0], [question.path for question in group]
    before = {veto.id for veto in open_merge.review.scan.vetoes}
    if choice == "view all":
        text = "\n".join(_everything(open_merge, group))
        with away_from_checkout():
            click.echo_via_pager(text)
        return
    if choice == "edit":
        with away_from_checkout():
            click.edit(filename=str(open_merge.session.repo.cwd / first.path))
        open_merge.decide([])
    else:
        if choice == "one conflict at a time" and (conflicts := _open_conflicts(open_merge, first)):
            choice = conflicts.choice([_pick(region, line) for line, region in conflicts.draft.located()])
        elif not _accepts_other_drops(open_merge, group, choice):
            return
        seen = {path: file_state(open_merge.review.plan, open_merge.review.decisions, path) for path in paths}
        open_merge.decide(
            [as_seen(seen, lambda plan, so_far: combined(answer(plan, so_far, path, choice) for path in paths))]
        )
    open_merge.session.progress("")
    _show_findings(style("drops", fg="yellow"), open_merge.dropped_in(paths))
    _show_findings(style("veto", fg="red"), [veto for veto in open_merge.review.scan.vetoes if veto.id not in before])


def _show_findings(label: str, items: Sequence[Reported]) -> None:
    for item in items[:_ITEMS]:
        click.echo(f"  {label} {one_line(f'{item.finding.path}: {item.finding.message}')}")
        for line in finding_view(item).quote.shortened(_QUOTED):
            click.echo(dim(f"    │ {line}"))
    if len(items) > _ITEMS:
        click.echo(f"  {label} … and {len(items) - _ITEMS:,} more")


def _open_conflicts(open_merge: OpenMerge, question: Question) -> OpenConflicts | None:
    plan = open_merge.review.plan
    return open_conflicts(plan, open_merge.review.decisions, plan.survey.blobs, question.path)


def _accepts_other_drops(open_merge: OpenMerge, group: Sequence[Question], choice: str) -> bool:
    """The question showed what the answer drops in a group's first file. The others may lose something else."""
    blobs = open_merge.review.plan.survey.blobs
    shown = describe_drops(blobs, group[0], choice)
    others = []
    for question in group[1:]:
        drops = describe_drops(blobs, question, choice)
        if drops not in (shown, "nothing"):
            others.append(one_line(f"  {question.path}: drops {drops}"))
    if not others:
        return True
    click.echo("\n".join(others))
    keys = {"y": "yes", "Y": "yes", "\r": "no", "n": "no", "N": "no"}
    return _key(f"Answer {choice} for all {count(len(group), 'file')}? [y/N]", keys) == "yes"


def _pick(region: Region, line: int) -> str:
    click.echo("\n".join(_region(region, line)))
    keys = {_KEYS[word]: word for word in ("fork", "upstream", "both", "both-reversed")}
    return _key("  " + "   ".join(f"{key} {word}" for key, word in keys.items()) + " >", keys)


def _region(region: Region, line: int, limit: int | None = None) -> Iterator[str]:
    yield style(f"  at line {line}", dim=True)
    for name, colour in _COLOURS.items():
        lines = shown_lines(getattr(region, name)) or ["(nothing)"]
        if limit and len(lines) > limit:
            lines = [*lines[:limit], f"… {count(len(lines) - limit, 'more line')}"]
        for number, text in enumerate(lines):
            label = name if number == 0 else ""
            yield style(f"  {label:>8} │ {text[:300]}", fg=colour, dim=colour is None)


def _everything(open_merge: OpenMerge, group: Sequence[Question]) -> Iterator[str]:
    survey = open_merge.review.plan.survey
    names = [name for question in group[:200] for name in question.file.change.names]
    for question in group:
        yield style(one_line(question.path), bold=True)
        for line, region in question.draft.located() if question.draft else ():
            yield from _region(region, line)
    yield style("\nWhat the recommendation, or else the merge so far, does to the fork", bold=True)
    yield block(show_diff(survey.repo, survey.sides.fork, survey.write_tree(open_merge.review.proposed), names))


def _intents(open_merge: OpenMerge, question: Question) -> Iterator[str]:
    advice = open_merge.review.plan.advice.get(question.path)
    if advice and advice.intents:
        for side, text in zip(SIDES, advice.intents, strict=True):
            yield f"  {side:>8} wants, says the model: {one_line(text)}"


def _describe(
    open_merge: OpenMerge, group: Sequence[Question], choices: list[str], agreed: str | None, place: str
) -> Iterator[str]:
    first, survey = group[0], open_merge.review.plan.survey
    more = f" and {count(len(group) - 1, 'more file')} like it" if len(group) > 1 else ""
    yield f"\n{style(f'[{place}] {one_line(first.path)}{more}', bold=True)}  {one_line(first.file.reason)}"
    yield from (f"  {one_line(question.path)}" for question in group[1:_ITEMS])
    for side in SIDES:
        for commit in commits_behind(survey, first.file.change, side)[:2]:
            yield style(f"  {side:>8}: {one_line(commit.describe())}", dim=True)
    yield from _intents(open_merge, first)
    for question in group:
        if is_hand_edited(open_merge.review.plan, open_merge.review.decisions, survey.blobs, question.path):
            yield style(f"  {one_line(question.path)} has hand edits, which no answer replaces", fg="yellow")
    conflicts = _open_conflicts(open_merge, first)
    located = list(conflicts.draft.located()) if conflicts else []
    for line, region in located[:_REGIONS]:
        yield from _region(region, line, _LINES)
    if len(located) > _REGIONS:
        yield style(f"  … and {count(len(located) - _REGIONS, 'more conflict')}", dim=True)
    for choice in choices:
        drops = style(f"drops {one_line(describe_drops(survey.blobs, first, choice))}", dim=True)
        yield f"  {style(_KEYS[choice], bold=True)} {choice:<14}{drops}"
    # Taking a model's proposal confirms its choices, so those of each file are shown.
    yield from _models_choices(group[1:] if agreed else group)
    if agreed:
        yield f"  {style('Enter', bold=True)} takes {style(agreed, fg='cyan')}: {one_line(first.evidence)}"


def _models_choices(questions: Sequence[Question]) -> Iterator[str]:
    for question in questions:
        if question.drafted:
            yield f"  {one_line(question.path)}: {one_line(question.evidence)}"
