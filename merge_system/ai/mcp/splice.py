"""Putting an agent's text into a file: in place of its conflicts, or of text that it quotes."""

from collections.abc import Sequence

from merge_system.ai.mcp.schemas import Replacement
from merge_system.ai.model.splice import fitted, newline_of, plain
from merge_system.errors import MergeError
from merge_system.text.display import count
from merge_system.text.draft import Draft
from merge_system.text.editing import editable, with_edits


def filled(draft: Draft, texts: Sequence[str]) -> bytes:
    if len(texts) != len(draft.regions):
        raise MergeError(f"the file has {count(len(draft.regions), 'conflict')}; give one text for each, in order.")
    whole, newline, pairs = draft.render(), newline_of(draft), zip(draft.regions, texts, strict=True)
    return draft.filled(fitted(region, _encodable(text, whole), newline) for region, text in pairs)


def replaced(content: bytes, replacements: Sequence[Replacement]) -> bytes:
    text = editable(content)
    for number, replacement in enumerate(replacements, 1):
        old = replacement.old.replace("\r\n", "\n")
        if (first := text.find(old)) < 0 or text.find(old, first + 1) >= 0:
            how = "is not in the file" if first < 0 else "occurs more than once; give more of the text around it"
            raise MergeError(f"the old text of replacement {number} {how}.")
        text = text.replace(old, _encodable(plain(replacement.new), content))
    return with_edits(content, text)


def _encodable(text: str, file: bytes) -> str:
    if not text.isascii() and file.decode(errors="ignore").encode() != file:
        raise MergeError("the file is not UTF-8, so new text in it must be ASCII.")
    return text
