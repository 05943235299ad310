"""Loading a parser by its name."""

from merge_system.errors import MergeError
from merge_system.gates.output import Parser
from merge_system.system.entry_points import PARSERS, plugged_in


def load_parser(name: str) -> Parser:
    points = {point.name.lower().replace("-", "_"): point for point in plugged_in(PARSERS)}
    point = points.get(name.strip().lower().replace("-", "_"))
    if point is None:
        from merge_system.config.strict_yaml import nearest

        raise MergeError(f"no parser is called '{name}'. {nearest(name, points)}")
    try:
        loaded = point.load()
    except Exception as error:
        raise MergeError(f"the {name} parser failed to load: {error!r}. Fix or remove its package.") from error
    if not callable(loaded):
        raise MergeError(f"the {name} parser's entry point must name a function, as in `module:parse`.")
    return loaded if isinstance(loaded, Parser) else Parser(loaded)
