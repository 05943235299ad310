"""Object files in a Makefile, each of which needs a source that the Makefile does not name."""

import re
from collections.abc import Sequence

_OBJECT_ENDINGS = (".o", ".lo", ".obj")
_SOURCE_ENDINGS = "c cc cpp cxx c++ C m mm cu s S asm f F f90 F90 d rs zig rc y l".split()
_SOURCE_FORMS = ("{path}", *(f"{{stem}}.{ending}" for ending in _SOURCE_ENDINGS))
_OBJECT = r"\.(?:o|lo|obj)\b"
_REST_OF_LINE = r"(?:\\\r?\n|[^\n])*+"
# As in `obj/%.o: src/%.c`.
_PATTERN_RULE = rf"(?m)^(?P<objects>[^\s%:]*)%{_OBJECT}[ \t]*:[ \t]*(?P<sources>[^\s%]*)%"
_SEARCH_PATH = rf"(?m)^(?:VPATH[ \t]*[:+?]?=|vpath[ \t]+\S+)({_REST_OF_LINE})"
# As in `a.o: a.h`, with no recipe below it.
_TARGETS_WITHOUT_RECIPE = rf"(?m)^[^\s=:][^\n=:]*{_OBJECT}[ \t]*:(?![:=])(?![^\n]*;)(?={_REST_OF_LINE}(?!\n+\t))"
# Kbuild links `a.o` from the objects in `a-objs` or `a-y`.
_COMPOSITE = r"(?m)^([\w-]+)-(?:objs|y)[ \t]*[:+]?="


def source_forms(path: str) -> Sequence[str]:
    """The files that a path may stand for, written as a `Statement` has them."""
    return _SOURCE_FORMS if path.endswith(_OBJECT_ENDINGS) else ("{path}",)


def source_folders(makefile: str) -> list[str]:
    """Where make looks for sources, apart from the Makefile's own folder."""
    folders = [rule["sources"] for rule in re.finditer(_PATTERN_RULE, makefile) if rule["sources"]]
    for search_path in re.findall(_SEARCH_PATH, makefile):
        folders += re.findall(r"[^\s:\\]+", search_path)
    return folders


def with_plain_objects(makefile: str) -> str:
    """The text with each object named like its source, and without those that need none. Lines keep their numbers."""
    # Such a rule only adds prerequisites: it neither makes the object nor asks for it.
    makefile = re.sub(_TARGETS_WITHOUT_RECIPE, " ", makefile)
    for folder in {rule["objects"] for rule in re.finditer(_PATTERN_RULE, makefile) if rule["objects"]}:
        makefile = re.sub(rf"(?<![^\s=]){re.escape(folder)}(?=[\w./-]+{_OBJECT})", "", makefile)
    composites = set(re.findall(_COMPOSITE, makefile))
    if not composites:
        return makefile
    return re.sub(r"(?<![\w-])([\w-]++)\.o\b", lambda found: "" if found[1] in composites else found[0], makefile)
