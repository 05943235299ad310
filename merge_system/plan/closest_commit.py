"""Finding the commit of upstream's that a copy was made from, where no history tells.

A base that is too new silently loses upstream's changes, and one that is too old brings back what the fork removed.
So a tie goes to the older commit, and a copy that could be either of two is refused. That includes every copy that
lacks a change of the closest commit's, unless an earlier state of the copy shows where it started.
"""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from merge_system.errors import MergeError
from merge_system.git.changes import read_change_sets
from merge_system.git.objects import Blobs, Tree, list_tree
from merge_system.git.repo import Repo
from merge_system.git.worktree import name_some
from merge_system.plan.copies import as_folder, describe_place
from merge_system.plan.copy_gaps import Gap, find_gaps
from merge_system.plan.copy_votes import VOTE, Tally, UpstreamHistory, Votes
from merge_system.plan.subtree import Likeness, candidate_prefixes, compare, files_under, only_copy, with_upstream_names
from merge_system.text.display import count

# The fork's earlier states are compared too, since a fresh copy has no patches or picks to blur it.
_MAX_EARLIER_STATES = 3
# Up to this many commits beyond a gap count as cherry-picks, where the fork's history shows a level before the gap.
_MAX_PICKS = 10


class Closest(NamedTuple):
    """`seen_in` is the fork's commit that was compared. `rival` is an older commit that may as well be the base.

    `behind` names the files that may never have had a change which `commit` has.
    """

    commit: str
    likeness: Likeness
    seen_in: str
    ties: int
    behind: Sequence[str]
    rival: str | None = None


def _plain(tally: Tally) -> int:
    return tally.score()


def _cautious(tally: Tally) -> int:
    return tally.score(lacking=10, absent=3)


def _never_lacking(tally: Tally) -> int:
    return tally.score(lacking=1000, absent=3)


def _strict(tally: Tally) -> int:
    return tally.score(lacking=1000, absent=1000)


class CopySearch:
    def __init__(self, repo: Repo, fork: str, tree: Tree, upstream: str, blobs: Blobs) -> None:
        self._repo, self._fork, self._tree, self._tip, self._blobs = repo, fork, tree, upstream, blobs
        self._upstream = UpstreamHistory(read_change_sets(repo, upstream))

    def find(self, prefix: str | None, usual: str | None) -> tuple[str, Closest]:
        """The folder, unless it is given, and the commit. Raises MergeError where either is in doubt."""
        prefixes = candidate_prefixes(self._upstream.versions, self._tree) if prefix is None else [prefix]
        found = {prefix: self.closest(prefix) for prefix in prefixes}
        copies = _copies_among(found)
        if not copies:
            raise MergeError(self._describe_poor(found))
        prefix = only_copy(copies, usual)
        closest = found[prefix]
        if closest.rival:
            where = f" (see {name_some([prefix + path for path in closest.behind])})" if closest.behind else ""
            raise MergeError(
                f"the files {describe_place(prefix)} are closest to upstream's {closest.commit[:10]}, but do not "
                f"have all its changes since {closest.rival[:10]}{where}. Name the commit that was copied: "
                f"--base {closest.commit[:10]} if the fork took those changes out, "
                f"or --base {closest.rival[:10]} if it never had them."
            )
        return prefix, closest

    def closest(self, prefix: str, floor: str | None = None) -> Closest:
        """With `floor`, the copy is known to have been level with that commit."""
        states = [] if floor else self._earlier_states(prefix)
        trusted = None
        for state in states:
            found = self._match(state, files_under(list_tree(self._repo, state), prefix), floor)
            if found.likeness.is_good and not found.rival:
                if found.commit != floor:
                    trusted = found
                floor = found.commit
        found = self._match(self._fork, files_under(self._tree, prefix), floor)
        if trusted and found.commit == floor and found.likeness.matched:
            return trusted._replace(behind=found.behind, rival=found.rival)
        return found

    def _earlier_states(self, prefix: str) -> list[str]:
        """The fork's commits that copied the most files from upstream, and the first that copied any. Oldest first."""
        copied = {}
        commits = read_change_sets(self._repo, self._fork, first_parent=True, within=prefix)
        changing = [commit for commit in commits if commit.changes]
        for commit in changing[:-1]:
            versions = [(path.removeprefix(prefix), new) for path, _, new in commit.changes]
            files = sum(1 for version in versions if self._upstream.has_version(*version))
            if files:
                copied[commit.oid] = files
        largest = sorted(copied, key=copied.__getitem__, reverse=True)[:_MAX_EARLIER_STATES]
        return [oid for index, oid in enumerate(copied) if index == 0 or oid in largest]

    def behind(self, prefix: str, commit: str) -> list[str]:
        """The files in which the copy lacks a change that this commit of upstream's has."""
        return sorted(gap.path for gap in self._gaps(commit, files_under(self._tree, prefix), None))

    def _gaps(self, commit: str, copy: Tree, floor: str | None) -> list[Gap]:
        line = self._upstream.first_parents(commit, floor)
        base = list_tree(self._repo, commit)
        return find_gaps(line, base, with_upstream_names(copy, base), self._blobs)

    def _before(self, gaps: Collection[Gap], floor: str | None) -> str:
        """The commit just before the first of these changes, and not before `floor`."""
        lacking = {gap.commit for gap in gaps}
        first = next(commit for commit in self._upstream.commits.values() if commit.oid in lacking)
        if floor and first.parents[0] not in self._upstream.descendants(floor):
            return floor
        return first.parents[0]

    def _votes(self, copy: Tree) -> Votes:
        return Votes(self._upstream, with_upstream_names(copy, self._upstream.versions), self._blobs)

    def _match(self, state: str, copy: Tree, floor: str | None) -> Closest:
        votes = self._votes(copy)
        tallies = votes.tallies
        allowed = self._upstream.descendants(floor) if floor else list(tallies)

        def best(score: Callable[[Tally], int], among: Collection[str] = allowed) -> str:
            return max(among, key=lambda oid: score(tallies[oid]))

        def lead(one: str, other: str) -> int:
            return _plain(tallies[one]) - _plain(tallies[other])

        commit, rival = best(_plain), None
        if floor and lead(commit, complete := best(_strict)) <= _MAX_PICKS * VOTE:
            commit = complete
        elif lead(commit, cautious := best(_never_lacking if floor else _cautious)) > 0:
            rival = cautious
        else:
            commit = cautious
        overall = best(_plain, tallies)
        has_gone_back = overall not in allowed and lead(overall, commit) > 0
        # One commit is a revert, but more may be a whole older release.
        if has_gone_back and tallies[commit].lacking - tallies[overall].lacking > VOTE:
            rival = overall
        commit = self._equivalent(commit, votes, allowed)
        gaps = self._gaps(commit, copy, floor)
        while floor and gaps and not rival and lead(commit, self._before(gaps, floor)) <= _MAX_PICKS * VOTE:
            commit = self._before(gaps, floor)
            gaps = self._gaps(commit, copy, floor)
        if gaps:
            doubted = {rival, self._before(gaps, floor)}
            rival = next(oid for oid in tallies if oid in doubted)
        ties = sum(1 for oid in allowed if tallies[oid] == tallies[commit])
        likeness = compare(list_tree(self._repo, commit), copy, self._blobs)
        return Closest(commit, likeness, state, ties, sorted(gap.path for gap in gaps), rival)

    def _equivalent(self, oid: str, votes: Votes, allowed: Collection[str]) -> str:
        """Prefer a commit of the main line with the same files, and go on past deletions that the copy has too."""
        commits = self._upstream.commits
        permitted = set(allowed)
        found = None
        for commit in reversed(self._upstream.first_parents(self._tip)):
            if found is None:
                if commit.tree == commits[oid].tree and commit.oid in permitted:
                    found = commit.oid
            elif votes.only_removes(commit.oid):
                found = commit.oid
            else:
                break
        return found or oid

    def _describe_poor(self, found: dict[str, Closest]) -> str:
        said = f"{self._fork[:10]} and {self._tip[:10]} share no history"
        advice = (
            "Check that the ref is upstream's. "
            "If it is, name the commit that was copied with --base REV, and its folder with --prefix DIR."
        )
        if not any(closest.likeness.matched for closest in found.values()):
            return f"{said}, and no files of upstream's were found, apart from any such as a licence. {advice}"
        prefix = max(found, key=lambda prefix: found[prefix].likeness.matched)
        commit, likeness, *_ = found[prefix]
        return (
            f"{said}, and their files match poorly: at best {likeness.matched:,} of "
            f"{count(likeness.comparable, 'file')}, with --prefix {as_folder(prefix)} --base {commit[:10]}. {advice}"
        )


def _copies_among(found: dict[str, Closest]) -> list[str]:
    """The folders that match well. Beside a real copy, a folder with a stray file or two of upstream's is none."""
    matched = {prefix: closest.likeness.matched for prefix, closest in found.items() if closest.likeness.is_good}
    most = max(matched.values(), default=0)
    enough = min(most, max(2, most // 10))
    return [prefix for prefix, files in matched.items() if files >= enough]
