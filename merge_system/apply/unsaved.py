"""Text in the page's editor that is not saved yet. It is kept on disk, to outlive its tab and the server."""

import json
import secrets
import threading
from collections.abc import Collection
from pathlib import Path

import msgspec
from msgspec import Struct

from merge_system.apply.state import RunState, record_path, save_edits
from merge_system.errors import InvalidDocument, MergeError
from merge_system.git.objects import Blobs, write_tree
from merge_system.git.repo import Repo, encode
from merge_system.git.worktree import name_some, write_atomically
from merge_system.plan.sides import Sides
from merge_system.text.locate import Span


class Unsaved(Struct, frozen=True):
    """`text` began as what the answer `show` gives, when the file had the state `seen` and the text `on_disk`.

    `spans` says where its conflicts or hunks are, and what was picked in each. Release 0.1.0 stored none.
    `only_picks` is set where nothing was typed and a conflict is still open.
    """

    path: str
    show: str
    seen: str
    on_disk: str
    text: str
    spans: list[Span] | None = None
    only_picks: bool = False


class UnsavedTexts:
    """Each version gets a new id, so two tabs that go on from one text end up with two, and overwrite nothing."""

    def __init__(self, repo: Repo, sides: Sides) -> None:
        self._folder = record_path(repo, "unsaved")
        self._prefix = f"{sides.fork[:10]}-{sides.upstream[:10]}-"
        self._lock = threading.Lock()

    def _files(self) -> list[Path]:
        return sorted(self._folder.glob(f"{self._prefix}*.json"))

    def read(self) -> dict[str, Unsaved]:
        """By id."""
        texts = {}
        with self._lock:
            for file in self._files():
                try:
                    texts[file.stem] = msgspec.convert(json.loads(file.read_bytes()), Unsaved)
                except ValueError as error:
                    raise InvalidDocument(f"{file} is damaged ({error}). Copy your text out, and delete it.") from error
        return texts

    def paths(self) -> list[str]:
        """Picks in a file that is half done hold nothing up: its question does, until another answer replaces them."""
        return sorted({unsaved.path for unsaved in self.read().values() if not unsaved.only_picks})

    def replace(self, old_id: str, unsaved: Unsaved | None) -> str:
        """Returns the new id, which is empty where there is nothing to keep."""
        new_id = ""
        with self._lock:
            if unsaved:
                new_id = self._prefix + secrets.token_hex(6)
                self._folder.mkdir(parents=True, exist_ok=True)
                write_atomically(self._folder / f"{new_id}.json", json.dumps(msgspec.to_builtins(unsaved)).encode())
            for file in self._files():
                if file.stem == old_id:
                    file.unlink(missing_ok=True)
        return new_id

    def clear(self) -> None:
        for file in self._files():
            file.unlink(missing_ok=True)

    def require_none(self, among: Collection[str] | None = None) -> None:
        paths = [path for path in self.paths() if among is None or path in among]
        if paths:
            raise MergeError(f"the editor has unsaved text for {name_some(paths)}. Save or discard it first.")


def unsaved_remarks(repo: Repo, sides: Sides) -> tuple[str, ...]:
    paths = UnsavedTexts(repo, sides).paths()
    if not paths:
        return ()
    return (f"The review page has unsaved text for {name_some(paths)}. To commit, save or discard it in `merge ui`.",)


def save_unsaved(repo: Repo, state: RunState) -> list[str]:
    """Keep each text as hand edits are kept, and return the refs. Two tabs may have a text each for one file."""
    blobs, refs = Blobs(repo), []
    for unsaved in UnsavedTexts(repo, state.sides).read().values():
        entry = blobs.add(encode(unsaved.text))
        blobs.save([entry])
        refs.append(save_edits(repo, state, write_tree(repo, state.written, {unsaved.path: entry})))
    return refs
