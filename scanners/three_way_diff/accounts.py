"""The account of every reworked text file: what each side lost there, once every excuse is tried."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property, partial
from typing import NamedTuple

from merge_system.plugin import (
    MAX_LINES,
    SIDES,
    Commit,
    Entry,
    ResultFile,
    ScanContext,
    Side,
    Touch,
    is_binary,
    language_of,
    other,
    similarity,
    split_comments,
)

from .accounting import Line, Lookup, Loss, find_losses, shortened, significant_lines, terms
from .adaptations import Adaptations, code_above
from .copies import carried_lines
from .deltas import Deltas
from .fine_print import lost_fine_print
from .markers import scaffold_lines
from .memo import once_each
from .moves import may_come_back, moved_back
from .naming import enclosing_names

__all__ = ["Account", "Accounts", "Line"]

# How many of a side's versions of one file are searched for a line.
_MAX_VERSIONS = 60
# Among more new lines than this, only the nearest few are tried as a lost line's mended form.
_MAX_NEW_LINES = 200
_NEAREST = 8
# And this is how far above each its names are looked for.
_MAX_LINES_ABOVE = 200


class _Version(NamedTuple):
    lines: list[Line]
    counts: Counter[bytes]
    comments: Sequence[bytes]
    live: bytes


class Account(NamedTuple):
    side: Side
    losses: list[Loss]
    lost_comments: list[bytes]


class _Books(NamedTuple):
    """What one file shows by itself.

    `arrivals` are the lines of the result that neither parent has there. `departures` are those that both
    sides took out of a conflicted file, as one does by an edit and the other by a move.
    """

    accounts: list[Account]
    arrivals: set[bytes]
    departures: set[bytes]


class Accounts:
    def __init__(self, context: ScanContext) -> None:
        self._context = context
        self.deltas: Deltas = context.memo.setdefault(Deltas, Deltas(context.blobs))
        self._version, self._squeezed = cache(self._read_version), cache(self._squeeze)
        self._touches = cache(self._find_touches)
        self._new_lines = cache(self._find_new_lines)
        self._came = cache(lambda old, new: Lookup(list(map(terms, self.deltas.between(old, new).came))))
        context.blobs.prefetch(
            entry
            for file in context.reworked
            for entry in (*file.change.versions, file.result, context.git_base.get(file.path))
        )

    @classmethod
    def of(cls, context: ScanContext) -> "Accounts":
        """Two scanners read these, and they are worked out once."""
        accounts: Accounts = context.shared.get(cls) or context.shared.setdefault(cls, cls(context))
        return accounts

    def is_text(self, file: ResultFile) -> bool:
        entries = (*file.change.versions, file.result)
        readable = all(
            (text := self._context.blobs.read(entry)) is not None and _is_comparable(text) for entry in entries
        )
        return readable and file.nature != "binary" and all(entry.is_file for entry in entries if entry)

    @cached_property
    def _books(self) -> Mapping[ResultFile, _Books]:
        context = self._context
        files = {
            (file, context.git_base.get(file.path)): file.result for file in context.reworked if self.is_text(file)
        }
        found = once_each(context, "books", lambda item: self._keep_books(*item), files)
        return {file: books for (file, _), books in found.items()}

    @cached_property
    def by_file(self) -> Mapping[ResultFile, Sequence[Account]]:
        """Empty for a text file that the result lacks, or that one side deleted."""
        found = {file: books.accounts for file, books in self._books.items()}
        suspects = [file for file, accounts in found.items() if any(account.losses for account in accounts)]
        for side in SIDES:
            self._context.history[side].touches({name for file in suspects for name in file.change.names})
        self.deltas.prepare(touch for file in suspects for side in SIDES for touch in self._touches(file, side))
        self._context.blobs.prefetch(
            version
            for file in suspects
            for account in found[file]
            for loss in account.losses
            for line in loss.missing
            for version in self._added_in(file, other(account.side), line)
        )
        return found | {file: [self._excuse(file, account) for account in found[file]] for file in suspects}

    def lost_lines(self, file: ResultFile) -> list[Line]:
        """The lines that the fork added to a file, and that are nowhere in the result."""
        if file.nature in ("lock", "generated") or file.change.fork == file.change.base:
            return []
        if file.result is None and file.change.fork and self.is_text(file):
            return [line for line in self._added(file, "fork") if not self._elsewhere(file, [line])]
        own = (loss for account in self.by_file.get(file, ()) if account.side == "fork" for loss in account.losses)
        return [line for loss in own if loss.kind == "lost" for line in loss.missing]

    def moved_away(self, file: ResultFile) -> bool:
        """Whether all that the sides added to a deleted file is now in other files."""
        added = [line for side in SIDES for line in self._added(file, side)]
        return bool(added) and self._elsewhere(file, added)

    def undone_by_moves(self, file: ResultFile) -> list[Account]:
        """For any file that both sides changed, whether reworked or not. It has what `by_file` does not tell."""
        entries = (*file.change.versions, file.result)
        if not self.is_text(file) or not may_come_back(*(self._context.blobs.read(e) or b"" for e in entries)):
            return []
        base, fork, upstream, result = (self._version(file.path, entry).lines for entry in entries)
        return [
            Account(side, self._untold(file, side, losses), [])
            for side, sides in zip(SIDES, ((fork, upstream), (upstream, fork)), strict=True)
            if (losses := list(moved_back((base, *sides, result), partial(self._may_be_meant, file, other(side)))))
        ]

    def _untold(self, file: ResultFile, side: Side, losses: Sequence[Loss]) -> list[Loss]:
        known = (loss for account in self.by_file.get(file, ()) if account.side == side for loss in account.losses)
        told = Lookup([terms(line.text) for loss in known for line in (*loss.missing, *loss.restored)])
        return [loss for loss in losses if not any(told.alike(terms(line.text)) for line in loss.restored)]

    def _may_be_meant(self, file: ResultFile, mover: Side, old: Line, new: Line) -> bool:
        """A setting is now under another key, or the mover once removed the line too, and has added it anew."""
        if (language := language_of(file.path)) and language.data:
            base, result = (self._context.blobs.read(entry) or b"" for entry in (file.change.base, file.result))
            if enclosing_names(file.path, base, old.number) != enclosing_names(file.path, result, new.number):
                return True
        # A version that is gone altogether was renamed.
        pairs = ((touch.old, touch.new) for touch in self._touches(file, mover) if touch.new)
        return any(
            old.text in self.deltas.between(*pair).gone and not self._came(*pair).alike(terms(old.text))
            for pair in pairs
        )

    def author(self, file: ResultFile, side: Side, loss: Loss) -> Commit | None:
        line = max((loss.missing or loss.restored)[:5], key=lambda line: len(line.text))
        changes = ((touch.commit, self.deltas.between(touch.old, touch.new)) for touch in self._touches(file, side))
        made = [commit for commit, delta in changes if line.text in (delta.came if loss.missing else delta.gone)]
        return min(reversed(made), key=lambda commit: len(commit.parents), default=None)

    def copies(self, line: Line, entry: Entry | None) -> int:
        """How often a version of a file has `line`."""
        return self._squeezed(entry).count(b" %b " % b"  ".join(line.text.replace(b",", b" ").split()))

    def _squeeze(self, entry: Entry | None) -> bytes:
        return b" %b " % b"  ".join(shortened(self._context.blobs.read(entry) or b"").replace(b",", b" ").split())

    def _read_version(self, path: str, entry: Entry | None) -> _Version:
        live, comments = split_comments(path, self._context.blobs.read(entry) or b"")
        live = shortened(live)
        lines = significant_lines(live)
        return _Version(lines, Counter([line.text for line in lines]), comments, live)

    def _lines(self, file: ResultFile, entry: Entry | None) -> Counter[bytes]:
        return self._version(file.path, entry).counts

    def _added(self, file: ResultFile, side: Side) -> list[Line]:
        before = self._lines(file, file.change.base)
        return [line for line in self._version(file.path, file.change.entry(side)).lines if line.text not in before]

    def _find_touches(self, file: ResultFile, side: Side) -> list[Touch]:
        return [
            touch
            for made in self._context.history[side].touches(file.change.names).values()
            for touch in made[:_MAX_VERSIONS]
        ]

    def _keep_books(self, file: ResultFile, older: Entry | None) -> _Books:
        change = file.change
        accounts = []
        arrivals: set[bytes] = set()
        departures: set[bytes] = set()
        if file.result and (not change.base or (change.fork and change.upstream)):
            accounts = self._account(file)
            accounts += self._revived(file, older, accounts)
        if file.result not in change.versions:
            result, fork, upstream = (self._lines(file, entry) for entry in (file.result, *change.versions[1:]))
            arrivals = {text for text in _fewer_in(fork, result) if result[text] > fork[text] + upstream[text]}
        if change.conflicted:
            base, fork, upstream = (self._lines(file, entry) for entry in change.versions)
            departures = {text for text in _fewer_in(fork, base) if upstream[text] < base[text]}
        return _Books(accounts, arrivals, departures)

    def _account(self, file: ResultFile) -> list[Account]:
        change = file.change
        base, fork, upstream, result = (self._version(file.path, e) for e in (*change.versions, file.result))
        language = language_of(file.path)
        indented = language is not None and language.name in ("python", "yaml")
        accounts = []
        for side, own, theirs in zip(SIDES, (fork, upstream), (upstream, fork), strict=True):
            if change.entry(side) not in (change.base, file.result) and (side == "fork" or change.category != "A"):
                losses = list(find_losses(base.lines, own.lines, theirs.lines, result.lines))
                if not losses and file.made_by != "rule" and result.lines:
                    losses += lost_fine_print(
                        [version.live for version in (base, own, theirs, result)], indented=indented
                    )
                accounts.append(Account(side, losses, _lost_comments(base, own, result)))
        return accounts

    def _revived(self, file: ResultFile, older: Entry | None, accounts: Sequence[Account]) -> list[Account]:
        """Lines that went with a squashed sync, so that only git's own base shows them to be back and not new."""
        if older is None or file.result in file.change.versions[1:]:
            return []
        old, base, fork, upstream, result = (self._lines(file, e) for e in (older, *file.change.versions, file.result))
        told = {line.text for account in accounts for loss in account.losses for line in loss.restored}
        back = set((old - base) & (result - (fork | upstream | (fork + upstream - base)))) - told
        entries = (older, file.change.upstream, file.change.fork, file.result)
        losses = [
            Loss("lost", [], restored, loss.line)
            for loss in (find_losses(*(self._version(file.path, e).lines for e in entries)) if back else ())
            if (restored := [line for line in loss.restored if line.text in back])
        ]
        return [Account("upstream", losses, [])] if losses else []

    def _excuse(self, file: ResultFile, account: Account) -> Account:
        losses = []
        # Whoever settles a conflict that was committed by mistake takes its markers out.
        scaffold = scaffold_lines(self._context.blobs.read(file.change.entry(account.side)) or b"")
        is_settled = not scaffold_lines(self._context.blobs.read(file.result) or b"") and file.made_by == "person"
        outdated = carried_lines(self._context, file).gone
        for loss in account.losses:
            missing = [line for line in loss.missing if not self._superseded(file, account.side, line)]
            missing = [line for line in missing if line.text not in outdated]
            if is_settled:
                missing = [line for line in missing if line.number not in scaffold]
            if file.made_by != "rule":
                missing = [line for line in missing if not self._adapted(file, account.side, line)]
            if missing and self._followed(file, missing):
                missing = []
            # What the excused lines replaced is theirs to replace.
            if missing or (loss.restored and not loss.missing):
                losses.append(loss._replace(missing=missing))
        return account._replace(losses=losses)

    def _superseded(self, file: ResultFile, side: Side, line: Line) -> bool:
        """The other side once added this very line, and has since gone on from there."""
        if self._is_reverted(file, side, line):
            return False
        versions = self._added_in(file, other(side), line)
        ends = (file.change.base, file.change.entry(other(side)))
        return any(all(self.copies(line, version) > self.copies(line, end) for end in ends) for version in versions)

    def _is_reverted(self, file: ResultFile, side: Side, line: Line) -> bool:
        """The other side took the line out again, and put back what it had replaced."""
        replaced = self.deltas.between(file.change.base, file.change.entry(side)).gone
        for commit, old, new in self._touches(file, other(side)):
            delta = self.deltas.between(old, new)
            if line.text in delta.gone and (delta.came & replaced or "This reverts commit " in commit.message):
                return True
        return False

    def _adapted(self, file: ResultFile, side: Side, line: Line) -> bool:
        """The line is there, mended to fit a name or signature that the other side changed."""
        evidence = Adaptations.of(self._context, other(side))
        (new, lookup, above), own = self._new_lines(file), terms(line.text)
        return any(
            evidence.explain(line.text, new[index].text, partial(above, new[index].number))
            for index in (range(len(new)) if len(new) <= _MAX_NEW_LINES else lookup.nearest(own, _NEAREST))
            if similarity(own, lookup.lines[index]) >= 0.4
        )

    def _find_new_lines(self, file: ResultFile) -> tuple[list[Line], Lookup, Callable[[int], bytes]]:
        """The result's lines that no version has, their terms, and the code that a line of the result can see."""
        known = [self._lines(file, entry) for entry in file.change.versions]
        result = self._version(file.path, file.result)
        new = [line for line in result.lines if not any(line.text in lines for lines in known)]
        numbered = list(enumerate(result.live.split(b"\n"), 1)) if new else []
        reach = len(numbered) if len(new) <= _MAX_NEW_LINES else _MAX_LINES_ABOVE
        above = cache(lambda number: code_above(numbered[max(0, number - reach) : number], number))
        return new, Lookup([terms(line.text) for line in new]), above

    def _added_in(self, file: ResultFile, side: Side, line: Line) -> list[Entry | None]:
        """The side's versions of the file with which the line came."""
        return [new for _, old, new in self._touches(file, side) if line.text in self.deltas.between(old, new).came]

    def _followed(self, file: ResultFile, lines: Sequence[Line]) -> bool:
        """Whether the lines went to another file, or came from one in which the other side had edited them."""
        texts = {line.text for line in lines}
        sources = min((self._old_homes.get(text, []) for text in texts), key=len)
        return self._elsewhere(file, lines) or any(
            texts <= self._books[source].departures for source in sources if source is not file
        )

    def _elsewhere(self, file: ResultFile, lines: Sequence[Line]) -> bool:
        return all(any(home is not file for home in self._new_homes.get(line.text, ())) for line in lines)

    @cached_property
    def _new_homes(self) -> Mapping[bytes, list[ResultFile]]:
        return _by_line({file: books.arrivals for file, books in self._books.items()})

    @cached_property
    def _old_homes(self) -> Mapping[bytes, list[ResultFile]]:
        return _by_line({file: books.departures for file, books in self._books.items()})


def _by_line(lines: Mapping[ResultFile, set[bytes]]) -> Mapping[bytes, list[ResultFile]]:
    homes = defaultdict(list)
    for file, texts in lines.items():
        for text in texts:
            homes[text].append(file)
    return homes


def _is_comparable(text: bytes) -> bool:
    return not is_binary(text) and (len(text) <= MAX_LINES or text.count(b"\n") <= MAX_LINES)


def _fewer_in(one: Counter[bytes], than: Counter[bytes]) -> list[bytes]:
    """As `than - one`, without a step in Python for each line that they share."""
    return [text for text, number in than.items() - one.items() if number > one[text]]


def _lost_comments(base: _Version, own: _Version, result: _Version) -> list[bytes]:
    """Comments that the side wrote, and of whose words the result's comments lack a good part."""
    known = {*base.comments, *result.comments}
    added = [comment for comment in own.comments if comment not in known]
    kept = set(terms(b" ".join(result.comments))) if added else set()
    return [comment for comment in added if len(set(terms(comment)) - kept) * 4 > len(set(terms(comment)))]
