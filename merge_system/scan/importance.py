"""Ordering findings, so that a person reads first what is most likely an accident."""

from merge_system.plan.file_kinds import file_type, path_words
from merge_system.plugin import Finding

# Set on merges that maintainers later repaired. `benchmarks/README.md` has how well they predict an accident.
_SIGNS = {
    "scar": 3,
    "name still used": 4,
    "outside a conflict": 1,
    "sensitive": 1,
    "damaged": 1,
    "uncontested": 1,
    "small": 1,
    "file taken whole": -1,
}
_FORKS_OWN = 3
# For a fault that is no lost change, such as a syntax error. Nobody chooses one.
_BREAKAGE = 9
_VETO = 100
_NOT_SHIPPED = frozenset("test tests spec specs example examples doc docs testdata fixtures".split())


def importance(finding: Finding) -> int:
    score = sum(_SIGNS.get(sign, 0) for sign in finding.signs) + _of_path(finding.path)
    if finding.severity == "veto":
        score += _VETO
    if finding.loss == "fork":
        score += _FORKS_OWN
    if finding.loss is None and not finding.parts:
        score += _BREAKAGE
    return score


def _of_path(path: str) -> int:
    """Source comes before settings, and what ships before its tests, examples and docs."""
    if not path:
        return _BREAKAGE
    if path_words(path) & _NOT_SHIPPED:
        return -2
    if file_type(path) == "source":
        return 2
    return 1 if file_type(path) == "config" else -1
