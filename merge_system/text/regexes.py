"""Regular expressions that are compiled on first use. The modules have hundreds, and a command needs few of them."""

import re
from typing import Any, AnyStr, cast


class _Uncompiled:
    def __init__(self, pattern: Any, flags: int) -> None:
        self._source = pattern, flags

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        # Later uses find the attribute itself, and do not come here.
        value = getattr(re.compile(*self._source), name)
        setattr(self, name, value)
        return value


def lazy_regex(pattern: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """As `re.compile`, for a constant. Call its methods: functions such as `re.match` do not accept it."""
    return cast("re.Pattern[AnyStr]", _Uncompiled(pattern, flags))
