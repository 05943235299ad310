"""Jupyter notebooks: cells in order. A cell's source and its outputs are each taken whole."""

from collections.abc import Iterator, Sequence

from merge_system.syntax.language import Part, Stamp
from merge_system.syntax.readers.parts import role_of
from merge_system.syntax.readers.records import json5
from merge_system.syntax.stamps import upstreams


def outline(content: bytes) -> list[Part]:
    roots = json5(content)
    if len(roots) != 1:
        return []
    fields = []
    for field in roots[0].children:
        if field.role and field.role.name == b"cells":
            *key, cells = field.children
            cells = cells._replace(children=[_cell(content, cell) for cell in cells.children])
            fields.append(field._replace(children=[*key, cells]))
        else:
            fields.append(field)
    return [roots[0]._replace(children=fields)]


def _cell(content: bytes, cell: Part) -> Part:
    if cell.kind != "object":
        return cell
    fields = []
    for field in cell.children:
        is_whole = field.role is not None and field.role.name in (b"source", b"outputs")
        fields.append(field._replace(kind="whole_string", children=()) if is_whole else field)
    name = _text(content, _values(cell).get(b"id"))
    # Another id is another cell, however alike the two are.
    return Part("cell_object", cell.start, cell.end, role_of("entry", name) if name else None, fields)


def _values(table: Part) -> dict[bytes, Part]:
    return {field.role.name: field.children[-1] for field in table.children if field.role}


def _text(content: bytes, part: Part | None) -> bytes:
    return content[part.start : part.end] if part else b""


def _items(part: Part | None) -> Sequence[Part]:
    return [item for item in part.children if item.kind == "object"] if part else []


def stamps(content: bytes) -> Iterator[Stamp]:
    """The execution counts. Each stands for its cell's outputs, and for the source that gave them."""
    roots = json5(content)
    for cell in _items(_values(roots[0]).get(b"cells") if roots else None):
        values = _values(cell)
        if b"execution_count" not in values:
            continue
        source = _text(content, values.get(b"source"))
        name = _text(content, values.get(b"id")) or source
        counts = [values[b"execution_count"]]
        shown = []
        for output in _items(values.get(b"outputs")):
            for key, value in _values(output).items():
                if key == b"execution_count":
                    counts.append(value)
                else:
                    shown += [key, _text(content, value)]
        subject = b"\n".join([source, *shown]) if shown else b""
        for index, count in enumerate(counts):
            yield Stamp((name, index), count.start, count.end, upstreams, subject)
