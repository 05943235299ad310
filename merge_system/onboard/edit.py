"""From a draft to the text of the config that it edits. Only what the person changed is written."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import asdict, replace
from ruamel.yaml.error import YAMLError

from merge_system.config.settings import Config, ConfigSource, Retention
from merge_system.config.upstream import Upstream, check_ref_name
from merge_system.config.yaml_editor import Place, YamlEditor
from merge_system.errors import InvalidDocument, MergeError
from merge_system.onboard.draft import ConfigDraft, Entry
from merge_system.onboard.form import LineRow, upstream_name

_BYTE_ORDER_MARK = "\ufeff"


class _Item(NamedTuple):
    """An item of a list. `origin` is its place in the file's list, if it has one."""

    origin: int | None
    value: Any
    on: bool = True


def edit_config(source: ConfigSource, draft: ConfigDraft) -> str:
    """The config's own reader confirms that the text has the draft's settings, and no other change."""
    old = source.parse()
    text = source.content.decode()
    mark = _BYTE_ORDER_MARK if text.startswith(_BYTE_ORDER_MARK) else ""
    try:
        editor = YamlEditor(text.removeprefix(mark))
        wanted = _edit(editor, old, draft)
        edited = mark + editor.text
        if ConfigSource(source.name, edited.encode()).parse() == wanted:
            return edited
    except (YAMLError, InvalidDocument) as error:
        raise _cannot_edit(source) from error
    raise _cannot_edit(source)


def _cannot_edit(source: ConfigSource) -> MergeError:
    return MergeError(f"The page cannot change {source.name} safely, as its YAML is laid out. Use an editor for this.")


def _edit(editor: YamlEditor, old: Config, draft: ConfigDraft) -> Config:
    """Returns the settings that the text should now have."""
    upstream = _upstream(old, draft.upstream)
    _update(editor, ("upstream",), old.upstream, upstream)

    items = [_Item(entry.origin, entry.item.gate, not entry.item.off) for entry in draft.gates]
    gates = _update_list(editor, ("gates",), old.gates, items)
    items = [_Item(entry.origin, entry.item.rule, not entry.item.off) for entry in draft.locks]
    locks = _update_list(editor, ("lock_files",), old.lock_files, items)
    items = [_Item(entry.origin, entry.item.pattern) for entry in draft.sensitive]
    sensitive = replace(old.sensitive, paths=_update_list(editor, ("sensitive", "paths"), old.sensitive.paths, items))
    items = _retention(old.config_retention, draft.lines)
    retention = _update_list(editor, ("config_retention",), old.config_retention, items)

    _update(editor, ("model",), old.model, draft.model)
    new = replace(old, upstream=upstream, gates=gates, lock_files=locks, sensitive=sensitive)
    return replace(new, config_retention=retention, model=draft.model)


def _upstream(old: Config, chosen: str | None) -> str | Upstream | None:
    if chosen == upstream_name(old.usual_upstream):
        return old.upstream
    if chosen is None:
        return None
    try:
        check_ref_name(chosen)
    except ValueError as error:
        raise MergeError(f"Choose another upstream: {error}") from error
    if isinstance(old.upstream, Upstream):
        return Upstream(chosen, prefix=old.upstream.prefix)
    return chosen


def _retention(rules: Sequence[Retention], rows: Sequence[Entry[LineRow]]) -> list[_Item]:
    """The form has a row for each line, and the config a rule for each file, which may also have patterns."""
    items = []
    left = list(rows)
    first = 0
    for origin, rule in enumerate(rules):
        origins = range(first, first + len(rule.lines))
        first = origins.stop
        own = [row for row in left if row.origin in origins]
        paths = {row.item.path for row in own}
        # A rule follows its lines to another file only if all of it goes there.
        path = paths.pop() if len(paths) == 1 and not rule.patterns else rule.path
        staying = [row for row in own if row.item.path == path]
        left = [row for row in left if row not in staying]
        if staying or rule.patterns or not rule.lines:
            items.append(_Item(origin, replace(rule, path=path, lines=tuple(row.item.line for row in staying))))
    for row in left:
        _add_line(items, row.item)
    return items


def _add_line(items: list[_Item], row: LineRow) -> None:
    for index, item in enumerate(items):
        rule = item.value
        if rule.path == row.path:
            if row.line not in rule.lines:
                items[index] = _Item(item.origin, replace(rule, lines=(*rule.lines, row.line)))
            return
    items.append(_Item(None, Retention(row.path, (row.line,))))


def _update(editor: YamlEditor, place: Place, old: object, new: object) -> None:
    if old == new:
        return
    if not new:
        editor.remove(place)
    elif isinstance(old, Struct) and isinstance(new, Struct):
        for name, value in asdict(new).items():
            _update(editor, (*place, name), getattr(old, name), value)
    elif old and isinstance(old, tuple) and isinstance(new, tuple):
        _update_list(editor, place, old, _paired(old, new))
    else:
        editor.set(place, new)


def _paired(old: tuple[str, ...], new: tuple[str, ...]) -> list[_Item]:
    """Gives each new text a place in the old list, in order: that of the same text, or else the next one."""
    items = []
    origin = 0
    for text in new:
        if text in old[origin:]:
            origin = old.index(text, origin)
        items.append(_Item(origin if origin < len(old) else None, text))
        origin += 1
    return items


def _update_list(editor: YamlEditor, place: Place, old: Sequence[Any], items: Sequence[_Item]) -> tuple[Any, ...]:
    """Returns the new list. An origin beyond the old one is a suggestion's, which is written only if it is on."""
    kept: dict[int, _Item] = {}
    added = []
    for item in items:
        if item.origin is not None and item.origin < len(old):
            kept[item.origin] = item
            _update(editor, (*place, item.origin), old[item.origin], item.value)
        elif item.on or item.origin is None:
            added.append(item)
    for index, item in enumerate(added, len(old)):
        kept[index] = item
        editor.append(place, item.value)
    # From the end, so that the positions before it stay valid.
    for index in reversed(range(len(old) + len(added))):
        if index not in kept:
            editor.remove((*place, index))
        elif not kept[index].on:
            editor.comment_out((*place, index))
    return tuple(kept[index].value for index in sorted(kept) if kept[index].on)
