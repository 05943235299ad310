"""Why a change that a file lacks may count as kept all the same."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from itertools import zip_longest

from msgspec.structs import replace

from merge_system.analysis.changes import Change
from merge_system.analysis.line_units import IMPORT
from merge_system.analysis.tokens import is_word
from merge_system.analysis.verdicts import due
from merge_system.plan.sides import SIDES, other
from merge_system.plugin import ResultFile, ScanContext
from merge_system.scan.account.adaptations import Adaptations, code_above
from merge_system.scan.account.copies import carried_lines
from merge_system.scan.account.history import History
from merge_system.scan.account.lines import Line
from merge_system.scan.account.markers import scaffold_lines
from merge_system.scan.account.moved_code import SHORT_LINE, MovedCode
from merge_system.scan.account.rewrites import RewrittenChange
from merge_system.scan.account.versions import Version, Versions
from merge_system.syntax.keywords import KEYWORDS
from merge_system.text.diff import word_set

# With these the unit is in the result, so finding its text somewhere explains nothing.
_BEYOND_EXEMPTION = ("moved", "elsewhere", "carried", "disabled", "overwritten", "revived")
_AROUND = 3
_MAX_LINES_ABOVE = 400


class Exemptions:
    def __init__(
        self, context: ScanContext, history: History, ports: MovedCode, versions: Callable[[ResultFile], Versions]
    ) -> None:
        self._context, self._history, self._ports, self._versions = context, history, ports, versions
        self._carried = cache(partial(carried_lines, context))
        self._words = cache(_words_by_place)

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
        if file.made_by == "rule":
            return False
        is_adapted = self._is_adapted(file, change) or self._fits_a_new_signature(file, change)
        return is_adapted or (file.made_by == "person" and self._is_upkeep(file, change, lines))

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
        ports = self._ports
        if ports.came_from_another_file(file, change):
            return True
        if change.status not in ("lost", "overruled") or change.kind == "deletion":
            return False
        if ports.went_to_another_file(file, lines):
            return True
        if file.made_by != "person":
            return False
        if ports.rewritten_in(file, change) not in (None, file):
            return True
        return change.side is not None and ports.is_in_other_sides_file(file, change.side, lines)

    def _is_unneeded(self, file: ResultFile, change: Change) -> bool:
        """An import that the result does not use, or has elsewhere. Or shared code that nothing calls now."""
        if change.status not in ("lost", "overruled") or change.kind == "deletion":
            return False
        versions = self._versions(file)
        imported, used = self._words(versions.result)
        _, used_before = self._words(versions.source_of(change))
        if not change.is_import:
            was_called = versions.base.live.count(change.name) > 1
            return (
                change.side is None
                and not change.standing
                and bool(change.name)
                and was_called
                and used.isdisjoint(word_set(change.name))
            )
        names = _imported_names(change)
        # An import that its own side never used is there for its effect.
        was_needed = change.side is None or not names.isdisjoint(used_before)
        return (
            bool(names) and was_needed and (names.isdisjoint(used) or (bool(names & used) and names & used <= imported))
        )

    def _is_needed_again(self, file: ResultFile, change: Change) -> bool:
        """A side removed an import with its last use, and the result has a use for it. That use is judged by itself."""
        if not (change.is_import and change.kind == "deletion" and change.side):
            return False
        versions = self._versions(file)
        _, used = self._words(versions.result)
        imported_by_side, used_by_side = self._words(versions.of(change.side))
        return not used.isdisjoint(_imported_names(change) - used_by_side - imported_by_side)

    def _is_adapted(self, file: ResultFile, change: Change) -> bool:
        """The unit is there, changed to fit a name, a signature or a type that the other side changed."""
        if not change.standing or change.kind == "deletion" or change.status in ("new", "overruled"):
            return False
        if change.detail == "owner" or change.standing == change.tokens:
            return False  # No name or signature explains a move.
        versions = self._versions(file)
        old = b" ".join(line.text for line in versions.source_of(change).within(change.lines))
        new = b" ".join(line.text for line in versions.result.within(change.standing_lines))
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

    def _is_upkeep(self, file: ResultFile, change: Change, lines: Sequence[Line]) -> bool:
        """A person made upstream's change in the fork's copy of a file, or settled a conflict that was committed."""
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
        if change.detail == "sign" and file.made_by == "person" and self._may_fit_a_new_type(file, change):
            return replace(change, status="reworded", detail="")
        if change.status not in ("lost", "overruled") or change.kind == "deletion" or file.made_by != "person":
            return change
        if change.standing and not change.words and not change.novel:
            return change  # Only signs are lost, and the words that are left do not make up for them.
        if change.detail not in _BEYOND_EXEMPTION and self._is_rewritten(file, change):
            return replace(change, status="reworded")
        if change.standing and change.status == "lost" and self._are_retired(file, change):
            return replace(change, status="reworded")
        if change.status == "overruled" and change.side == "upstream" and not change.standing:
            # The fork has not deleted the code that upstream edits, if it has that in another file.
            versions = self._versions(file)
            around = versions.upstream.within(range(change.lines.start - _AROUND, change.lines.stop + _AROUND))
            inherited = [line.text for line in around if line.text in versions.base.counts]
            if self._ports.moved_to(file, "fork", inherited, shortest=SHORT_LINE):
                return replace(change, status="lost", detail="left behind")
        return change

    def _is_rewritten(self, file: ResultFile, change: Change) -> bool:
        if self._ports.rewritten_in(file, change) is file:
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

    def _are_retired(self, file: ResultFile, change: Change) -> bool:
        """The unit lacks only names that the other side has taken out of the whole file, and not renamed."""
        if change.side is None or not change.words:
            return False
        versions = self._versions(file)
        base, theirs = (
            set.union(*self._words(version)) for version in (versions.base, versions.of(other(change.side)))
        )
        if not all(word in base and word not in theirs for word in change.words):
            return False
        evidence = Adaptations.of(self._context, other(change.side))
        return not any(evidence.renamed(word, new) for word in change.words for new in evidence.successors(word))

    def _may_be_meant(self, file: ResultFile, change: Change) -> bool:
        """The side that moved a removed line has new uses for it, or once removed it too and has added it anew."""
        assert change.side is not None
        versions, mover = self._versions(file), other(change.side)
        lines = [line.text for line in versions.lines_of(change)]
        if not lines or self._history.was_added_anew(file, mover, lines):
            return True
        names = word_set(b"\n".join(lines)) - KEYWORDS
        needed = word_set(b"\n".join(versions.of(mover).counts - versions.base.counts))
        return not names.isdisjoint(needed) and {name for name in names - needed if not name.isdigit()} <= word_set(
            versions.of(change.side).live
        )


def _code_above(version: Version, number: int) -> bytes:
    lines = list(enumerate(version.live.split(b"\n"), 1))
    return code_above(lines[max(0, number - _MAX_LINES_ABOVE) : number], number)


def _words_by_place(version: Version) -> tuple[set[bytes], set[bytes]]:
    """The words of a file's imports, and those of the rest of it."""
    imports: list[bytes] = []
    rest: list[bytes] = []
    is_in_list = False
    for line in version.live.split(b"\n"):
        is_import = is_in_list or IMPORT.match(line, 0, 300)
        (imports if is_import else rest).append(line)
        if is_import:
            is_in_list = line.rstrip().endswith((b"(", b"{")) or (is_in_list and b")" not in line and b"}" not in line)
    return word_set(b"\n".join(imports)), word_set(b"\n".join(rest))


def _imported_names(change: Change) -> set[bytes]:
    """The last word of each item of an import, or of its path where it names nothing."""
    tokens = change.tokens
    if b"include" in tokens[:2]:
        return set()
    if tokens[:1] == (b"from",) and b"import" in tokens:
        tokens = tokens[tokens.index(b"import") :]
    code = [token for token in tokens if not token.startswith(b"\0")]
    ends = [token for token, following in zip_longest(code, code[1:]) if following not in (b".", b"::", b"as")]
    names = {token for token in ends if is_word(token) and token not in KEYWORDS}
    if not names:
        names = {token.lstrip(b"\0") for token in tokens[-1:] if is_word(token)}
    return names.intersection(change.words) or names
