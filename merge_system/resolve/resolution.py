"""What the resolvers make of one file, and the rules that they name."""

from collections.abc import Mapping
from typing import NamedTuple

from msgspec import Struct

from merge_system.analysis.rulings import Ruling
from merge_system.text.draft import Draft

# For each rule, the resolver that it belongs to, and why it holds. Only rules in SURE settle; the rest recommend.
SURE: Mapping[str, tuple[str, str]] = {
    "true-base": ("history", "an earlier sync was squashed, and from its upstream commit there is no conflict"),
    "subtree": ("history", "the fork keeps upstream in a folder, and there the change is no conflict"),
    "rewrite": ("history", "the config's rewrites, applied to upstream's side, remove the conflict"),
    "shared-version": ("history", "both sides once had the same version of the file, which serves as the base"),
    "picked": ("history", "one side took this change from the other, which has since gone on from it"),
    "absorbed": ("history", "one side's text already holds the other's whole change"),
    "moved-code": ("history", "one side moved the code, and the other's edit follows it"),
    "keys": ("config", "the config gives these keys to one side"),
    "precedent": ("precedent", "earlier syncs kept the fork's version of the same key or block"),
    "merges-as-text": ("precedent", "in earlier syncs, this machine-made file came out as both sides' lines"),
    "line-ends": ("format", "one side changed the file's line ends"),
    "spacing": ("format", "one side changed only blank lines or trailing space"),
    "reindent": ("format", "one side indented lines that the other edited"),
    "higher-version": ("format", "both sides raised a version, and the higher one holds"),
    "repeated": ("precedent", "the last two syncs with this conflict, apart from its numbers, kept both sides' edits"),
    "stamps": ("format", "a tool rewrites dates, counts, references or line breaks as it saves the file"),
    "reformat": ("structure", "one side changed only the layout"),
    "comments": ("format", "one side changed only comments"),
    "replayed": ("structure", "one side's rename, or further argument or condition, is made in the other's new code"),
    "neighbours": ("structure", "the sides changed neighbouring items that do not bear on each other"),
    "one-statement": ("structure", "the sides changed independent parts of one statement"),
    "additions": ("structure", "the sides added or removed different items where order has no meaning"),
    "same-addition-once": ("structure", "both sides added the same item, which is kept once"),
    "deletions": ("structure", "each side removed unrelated items, and all of them go"),
}
LIKELY: Mapping[str, tuple[str, str]] = {
    "both-in-order": ("structure", "both sides added here; this keeps both, but their order may matter"),
    "related-edits": (
        "structure",
        "the sides changed neighbouring parts that may depend on each other; this joins them",
    ),
    "beside-deletion": ("structure", "one side added items next to those that the other removed, and may need them"),
    "beside-replacement": ("structure", "one side added items next to those that the other replaced or moved"),
    "both-replaced": ("structure", "both sides replaced the same items; this keeps both replacements"),
    "same-addition": ("structure", "both sides added nearly the same thing; this keeps one"),
    "spliced": ("structure", "both sides changed one expression or list; this makes both changes"),
    "other-callee": ("structure", "one side calls something else, and the other added or dropped an argument"),
    "wrapped": ("structure", "one side wrapped what the other edited; this puts the edit inside"),
    "adjacent-lines": ("lines", "the sides changed neighbouring lines"),
    "words": ("lines", "the sides changed different words of the same lines"),
    "adapted": ("lines", "one side's new code follows a name that the other side replaced"),
    "large-edits": ("lines", "both sides changed much here, so their edits seldom just add up"),
    "turned-down": ("precedent", "the last sync with this conflict did not keep both sides' edits"),
    "closest-version": ("history", "merged from the upstream version that the fork's file is closest to"),
    "likely-precedent": ("precedent", "an earlier sync kept the fork's version of the same key or block"),
    "rerere": ("history", "git recorded this resolution of the same conflict"),
    "released-heading": ("format", "the fork's entries stay under their own heading"),
}
# Maintainers mostly turn down what these make, so it can be chosen but is not recommended.
DOUBTFUL = frozenset(("both-replaced", "other-callee", "large-edits", "turned-down"))
RULES = {**SURE, **LIKELY}


class Fix(NamedTuple):
    """What a rule makes of one region."""

    rule: str
    text: bytes


class Step(NamedTuple):
    """A rule, used at about this line of the fork's file."""

    rule: str
    line: int = 1

    @property
    def why(self) -> str:
        return RULES[self.rule][1]

    @property
    def is_sure(self) -> bool:
        return self.rule in SURE


class Resolution(Struct, frozen=True):
    """What the resolvers made of one file.

    draft: the text that is sure, around the regions that are still open. None if the file cannot be merged as text.
    proposal: the whole file as recommended.
    review_reason: why a result that has no conflict left is only recommended.
    elsewhere: other files' new contents, which belong with the settled file or the proposal.
    by_git: the draft as git left it.
    vetoed: a scanner objects to the proposal, so it can be chosen but is not recommended.
    rulings: the units in which the config or a precedent made one side give way.
    """

    draft: Draft | None = None
    steps: tuple[Step, ...] = ()
    proposal: bytes | None = None
    review_reason: str = ""
    elsewhere: Mapping[str, bytes] = {}
    by_git: Draft | None = None
    vetoed: bool = False
    rulings: tuple[Ruling, ...] = ()

    @property
    def open_regions(self) -> int:
        return len(self.draft.regions) if self.draft else 0

    @property
    def is_settled(self) -> bool:
        return self.draft is not None and not self.draft.regions and not self.review_reason

    @property
    def is_recommendable(self) -> bool:
        return not self.vetoed and DOUBTFUL.isdisjoint(step.rule for step in self.steps)

    @property
    def must_lose_nothing(self) -> bool:
        """True of a settled file and of rerere's proposal. Other proposals show the user what they drop."""
        if not self.steps:
            return False
        return self.is_settled or self.steps[0].rule == "rerere"

    @property
    def resolver(self) -> str:
        """The one that took the first step."""
        return RULES[self.steps[0].rule][0] if self.steps else "git"

    @property
    def reasons(self) -> str:
        """Up to three: those of the rules that only recommend, if any such was used."""
        unsure = [step for step in self.steps if not step.is_sure]
        distinct = dict.fromkeys(step.why for step in unsure or self.steps)
        return "; ".join(list(distinct)[:3])

    @property
    def joins_separate_lines(self) -> bool:
        """Whether there is a proposal, and it only puts together edits to different lines."""
        has_proposal = self.proposal is not None and bool(self.steps)
        return has_proposal and all(step.is_sure or step.rule == "adjacent-lines" for step in self.steps)

    def demoted(self, reason: str, *, vetoed: bool = False) -> "Resolution":
        """The result becomes a recommendation, and git's conflicts are open again."""
        assert self.draft is not None
        proposal = self.proposal if self.draft.regions else self.draft.render()
        return Resolution(self.by_git, self.steps, proposal, reason, self.elsewhere, self.by_git, vetoed, self.rulings)
