"""Why a change that a file lacks may count as kept all the same."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING

from msgspec.structs import replace

from merge_system.analysis.changes import Change
from merge_system.analysis.tokens import is_word
from merge_system.analysis.verdicts import due
from merge_system.plan.sides import SIDES, other
from merge_system.plugin import BeyondLimits, ResultFile, ScanContext
from merge_system.scan.account.adaptations import Adaptations
from merge_system.scan.account.calls import code_above
from merge_system.scan.account.copies import carried_lines
from merge_system.scan.account.history import History
from merge_system.scan.account.imports import imported_names, imported_on, is_needed_unnamed, words_by_place
from merge_system.scan.account.lines import Line
from merge_system.scan.account.live_text import LiveText, LiveVersions
from merge_system.scan.account.markers import scaffold_lines
from merge_system.scan.account.moved_code import SHORT_LINE, MovedCode
from merge_system.scan.account.other_files import OtherFiles
from merge_system.scan.account.renumbered import Renumbered
from merge_system.scan.account.replayed_edits import Replays
from merge_system.scan.account.rewrites import RewrittenChange
from merge_system.syntax.keywords import KEYWORDS
from merge_system.text.diff import word_set
from merge_system.text.regexes import lazy_regex

if TYPE_CHECKING:
    from merge_system.scan.account.followed_imports import FollowedImports

# With these the unit is in the result, so finding its text somewhere explains nothing.
_BEYOND_EXEMPTION = ("moved", "elsewhere", "carried", "disabled", "overwritten", "revived")
_EXPORT_FROM = lazy_regex(rb"export (?:type )?\{[^{}]*\} from \S+")
_AROUND = 3
_MAX_LINES_ABOVE = 400


class Exemptions:
    def __init__(
        self,
        context: ScanContext,
        history: History,
        versions: Callable[[ResultFile], LiveVersions],
        others: OtherFiles,
        moved_code: MovedCode,
        replays: Mapping[str, Replays],
        renumbered: Renumbered,
    ) -> None:
        self._context, self._history, self._versions = context, history, versions
        self._others, self._moved_code, self._replays, self._renumbered = others, moved_code, replays, renumbered
        self._carried = cache(partial(carried_lines, context))
        self._words = cache(words_by_place)
        self._followed = cache(self._follow_imports)

    def _follow_imports(self, file: ResultFile) -> "FollowedImports":
        from merge_system.scan.account.followed_imports import FollowedImports  # slow to import

        return FollowedImports(self._context, self._others, file)

    def apply(self, file: ResultFile, changes: Sequence[Change]) -> list[Change]:
        return [self._revised(file, change) for change in changes if not self._is_kept(file, change)]

    def _is_kept(self, file: ResultFile, change: Change) -> bool:
        if change.detail in _BEYOND_EXEMPTION:
            return False
        lines = self._versions(file).lines_of(change)
        if self._is_superseded(file, change, lines) or self._has_moved_between_files(file, change, lines):
            return True
        if self._was_never_removed(file, change, lines):
            return True
        if self._is_unneeded(file, change) or self._is_needed_again(file, change):
            return True
        if self._is_in_wider_import(file, change):
            return True
        if file.made_by == "rule":
            return False
        is_adapted = self._is_adapted(file, change) or self._fits_a_new_signature(file, change)
        if is_adapted or self._follows_an_import(file, change):
            return True
        return self._is_copied_or_settled(file, change, lines) or self._is_renumbered(file, change, lines)

    def _is_superseded(self, file: ResultFile, change: Change, lines: Sequence[Line]) -> bool:
        """The other side took the change, and went on from it."""
        if change.side is None or change.kind not in ("insertion", "update") or change.is_import:
            return False
        # A line that the file has in other places too comes and goes by chance.
        if all(line.text in self._versions(file).base.counts for line in lines):
            return False
        return all(self._history.is_superseded(file, change.side, line.text) for line in lines)

    def _was_never_removed(self, file: ResultFile, change: Change, lines: Sequence[Line]) -> bool:
        """The side still has the lines, in another block, and the result has no more of them than is due."""
        if change.kind != "deletion" or change.side is None or not lines:
            return False
        versions = self._versions(file)
        own, base = versions.of(change.side).counts, versions.base.counts
        theirs = versions.of(other(change.side)).counts
        for line in lines:
            _, most = due(base[line.text], own[line.text], theirs[line.text])
            if own[line.text] < base[line.text] or versions.result.counts[line.text] > most:
                return False
        return True

    def _has_moved_between_files(self, file: ResultFile, change: Change, lines: Sequence[Line]) -> bool:
        moved_code = self._moved_code
        if moved_code.came_from_another_file(file, change):
            return True
        if file.path in self._replays and self._replays[file.path].account_for(change, self._versions(file)):
            return True
        if change.status not in ("lost", "overruled") or change.kind == "deletion":
            return False
        if moved_code.went_to_another_file(file, lines):
            return True
        if file.made_by == "rule":
            return False
        if file.made_by == "person" and moved_code.rewritten_in(file, change) not in (None, file):
            return True
        return change.side is not None and moved_code.is_in_other_sides_file(file, change.side, lines)

    def _is_unneeded(self, file: ResultFile, change: Change) -> bool:
        """An import that the result does not use, or has elsewhere. Or shared code that nothing calls now."""
        if change.status not in ("lost", "overruled") or change.kind == "deletion":
            return False
        versions = self._versions(file)
        if not change.is_import:
            if change.side or change.standing or change.callee or not change.name:
                return False
            was_called = versions.base.live.count(change.name) > max(1, change.tokens.count(change.name))
            return was_called and self._words(versions.result)[1].isdisjoint(word_set(change.name))
        names = imported_names(change)
        if not names:
            return False
        imported, used = self._words(versions.result)
        if not names & used <= imported:
            return False
        # An import whose name was never used is there for its effect, or for operators and traits.
        source = versions.source_of(change)
        holders = [source] if change.side else [versions.base, *map(versions.of, SIDES)]
        if any(not names.isdisjoint(self._words(holder)[1]) for holder in holders):
            return True
        return not change.side and (names <= imported or not is_needed_unnamed(source, change.lines, versions.result))

    def _is_in_wider_import(self, file: ResultFile, change: Change) -> bool:
        """All that an added import brings is still imported, as `use a::B` is by `use a::{A, B}`."""
        if not change.is_import or change.kind != "insertion" or not change.standing_lines:
            return False
        versions = self._versions(file)
        own = imported_on(versions.source_of(change), change.lines)
        return bool(own) and own <= imported_on(versions.result, change.standing_lines)

    def _is_needed_again(self, file: ResultFile, change: Change) -> bool:
        """A side removed an import with its last use, and the result has a use for it. That use is judged by itself."""
        if not (change.is_import and change.kind == "deletion" and change.side):
            return False
        versions = self._versions(file)
        _, used = self._words(versions.result)
        if used.isdisjoint(imported_names(change)):
            return False
        imported_by_side, used_by_side = self._words(versions.of(change.side))
        return not used.isdisjoint(imported_names(change) - used_by_side - imported_by_side)

    def _is_adapted(self, file: ResultFile, change: Change) -> bool:
        """The unit is there, changed to fit a name, a signature or a type that the other side changed."""
        if not change.standing or change.kind == "deletion" or change.status in ("new", "overruled"):
            return False
        if change.detail == "owner" or change.standing == change.tokens:
            return False  # No name or signature explains a move.
        versions = self._versions(file)
        old, new = _before_and_after(versions, change)
        above = partial(_code_above, versions.result, change.line)
        is_by_hand = file.made_by == "person" and (change.status == "reworded" or change.detail == "replaced")
        rewrite = RewrittenChange(self._context, versions, change)
        for changer in (other(change.side),) if change.side else SIDES:
            evidence = Adaptations.of(self._context, changer)
            if evidence.explain(old, new, above):
                return True
            if change.status != "damaged" and evidence.are_renames(change.words, change.novel):
                return True
            if is_by_hand and rewrite.fits_new_names(evidence):
                return True
        return is_by_hand and rewrite.follows_a_migration()

    def _follows_an_import(self, file: ResultFile, change: Change) -> bool:
        """An import now reaches what the other side renamed or moved, or a use has the name that it now brings."""
        if change.kind == "deletion":
            return False
        old, new = _before_and_after(self._versions(file), change)
        has_other_names = change.standing and old != new and _without_names(old) == _without_names(new)
        is_import = change.is_import or _EXPORT_FROM.fullmatch(old)
        if not (is_import or has_other_names):
            return False
        try:
            followed = self._followed(file)
            if is_import:
                return followed.explain_import(change)
            return followed.renames(old, new) or followed.requalifies(change, old, new)
        except BeyondLimits:
            return False

    def _is_renumbered(self, file: ResultFile, change: Change, lines: Sequence[Line]) -> bool:
        if change.status == "new":
            return self._renumbered.has_lines(file, [line.text for line in lines])
        old, new = _before_and_after(self._versions(file), change)
        return bool(change.standing) and old != new and self._renumbered.explains(file.change, old, new)

    def _fits_a_new_signature(self, file: ResultFile, change: Change) -> bool:
        """A named argument has come or gone with the other side's parameter."""
        if not (change.callee and change.name):
            return False
        if change.status == "lost" and not change.standing:
            changers = (other(change.side),) if change.side else SIDES
            return any(Adaptations.of(self._context, side).dropped(change.callee, change.name) for side in changers)
        if change.status != "new":
            return False
        # The value must be a variable that the caller has. A made-up one is a guess.
        in_scope = word_set(_code_above(self._versions(file).result, change.line))
        value = [token for token in change.tokens[1:] if is_word(token)]
        if not value or not all(token in in_scope and token not in KEYWORDS for token in value):
            return False
        return any(Adaptations.of(self._context, side).gained(change.callee, change.name) for side in SIDES)

    def _is_copied_or_settled(self, file: ResultFile, change: Change, lines: Sequence[Line]) -> bool:
        """Upstream's change was made in the fork's copy of a file, or a conflict that was committed is settled."""
        versions = self._versions(file)
        carried = self._carried(file)
        if lines and all(line.text in (carried.came if change.status == "new" else carried.gone) for line in lines):
            return True
        if change.status == "new" or scaffold_lines(versions.result.content):
            return False
        scaffold = scaffold_lines(versions.source_of(change).content)
        return bool(scaffold) and all(line.number in scaffold for line in lines)

    def _revised(self, file: ResultFile, change: Change) -> Change:
        """The change with the status that the wider view gives it."""
        if change.detail == "moved" and self._may_be_meant(file, change):
            return replace(change, detail="elsewhere")
        if change.detail == "sign" and file.made_by != "rule" and self._may_fit_a_new_type(file, change):
            return replace(change, status="reworded", detail="")
        if change.status not in ("lost", "overruled") or change.kind == "deletion" or file.made_by != "person":
            return change
        if change.standing and not change.words and not change.novel:
            return change  # Only signs are lost, and the words that are left do not make up for them.
        if self._is_rewritten(file, change) or self._lacks_only_retired_names(file, change):
            return replace(change, status="reworded")
        if self._is_left_behind(file, change):
            return replace(change, status="lost", detail="left behind")
        return change

    def _is_left_behind(self, file: ResultFile, change: Change) -> bool:
        """The fork has not deleted the code that upstream edits, if it has that in another file."""
        if change.status != "overruled" or change.side != "upstream" or change.standing:
            return False
        versions = self._versions(file)
        around = versions.upstream.within(range(change.lines.start - _AROUND, change.lines.stop + _AROUND))
        inherited = [line.text for line in around if line.text in versions.base.counts]
        return self._moved_code.moved_to(file, "fork", inherited, shortest=SHORT_LINE) is not None

    def _is_rewritten(self, file: ResultFile, change: Change) -> bool:
        if change.detail in _BEYOND_EXEMPTION:
            return False
        if self._moved_code.rewritten_in(file, change) is file:
            return True
        rewrite = RewrittenChange(self._context, self._versions(file), change)
        return rewrite.is_by_hand() or rewrite.is_by_other_side() or rewrite.is_beside_a_copy()

    def _may_fit_a_new_type(self, file: ResultFile, change: Change) -> bool:
        """The other side has rewritten a line of this file that has one of the unit's names."""
        assert change.side is not None
        versions = self._versions(file)
        rewritten = versions.base.counts - versions.of(other(change.side)).counts
        signs = set(change.tokens) - set(change.standing)
        alike = [line for line in rewritten if b"?" not in signs or b"?" in line]
        return not (word_set(b"\n".join(alike)) - KEYWORDS).isdisjoint(change.tokens)

    def _lacks_only_retired_names(self, file: ResultFile, change: Change) -> bool:
        """The unit lacks only names that the other side has taken out of the whole file, and not renamed."""
        if change.side is None or change.status != "lost" or not (change.standing and change.words):
            return False
        versions = self._versions(file)
        base, theirs = (
            set.union(*self._words(version)) for version in (versions.base, versions.of(other(change.side)))
        )
        if not all(word in base and word not in theirs for word in change.words):
            return False
        evidence = Adaptations.of(self._context, other(change.side))
        return not any(map(evidence.was_renamed, change.words))

    def _may_be_meant(self, file: ResultFile, change: Change) -> bool:
        """The side that moved a removed line has new uses for it, or once removed it too and has added it anew."""
        assert change.side is not None
        versions, mover = self._versions(file), other(change.side)
        lines = [line.text for line in versions.lines_of(change)]
        if not lines or self._history.was_added_anew(file, mover, lines):
            return True
        names = word_set(b"\n".join(lines)) - KEYWORDS
        needed = word_set(b"\n".join(versions.of(mover).counts - versions.base.counts))
        if names.isdisjoint(needed):
            return False
        others = {name for name in names - needed if not name.isdigit()}
        return others <= word_set(versions.of(change.side).live)


def _before_and_after(versions: LiveVersions, change: Change) -> tuple[bytes, bytes]:
    """The lines of the unit, and those that stand for it in the result."""
    old = b" ".join(line.text for line in versions.source_of(change).within(change.lines))
    new = b" ".join(line.text for line in versions.result.within(change.standing_lines))
    return old, new


def _without_names(code: bytes) -> bytes:
    return re.sub(rb"[\w.$/@~-]+", b"_", code)


def _code_above(version: LiveText, number: int) -> bytes:
    start = max(0, number - _MAX_LINES_ABOVE)
    return code_above(list(enumerate(version.live.split(b"\n")[start:number], start + 1)), number)
