"""One real merge, the faults that have been planted in it, and the commit that holds them."""

import difflib
import random
import re
from pathlib import PurePosixPath

from merge_system.git.objects import Blobs, diff_trees, list_tree, throwaway_commit, write_tree

COMMENT = dict.fromkeys("c cc cpp h cu cs go java js jsx kt php rs ts tsx vue swift".split(), b"// ")
COMMENT |= dict.fromkeys("py rb sh yml yaml toml".split(), b"# ")
NOT_CODE = re.compile(rb"\s*(?:#|//|/?\*|<!--|\"\"\"|'''|$)")
GENERATED_PATH = re.compile(r"(?<![a-zA-Z])lock|vendor|third.party|\.min\.|\.pb\.|generated|autogen|gen_")
GENERATED_HEADER = re.compile(rb"do not (?:edit|modify)|@generated|auto-?generated|generated (?:by|from|with)", re.I)
MAX_BYTES = 150_000

# Any loss may happen to be a scar, and then scar_list may be the only one to tell it.
LOSS_SCANNERS = ("three_way_diff", "scar_list")


def ending(path):
    return PurePosixPath(path).suffix[1:]


def patch(path, before, after):
    old, new = (content.splitlines(True) for content in (before, after))
    lines = difflib.diff_bytes(difflib.unified_diff, old, new, f"a/{path}".encode(), f"b/{path}".encode())
    ended = (line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines)
    return b"".join(ended).decode(errors="surrogateescape")


class Planter:
    def __init__(self, repo, row, seed):
        self.repo, self.row, self.blobs = repo, row, Blobs(repo)
        self.random = random.Random(f"{seed} {row['merge']}")
        tree, *conflicted = (
            repo.call("merge-tree", "--write-tree", "--name-only", "--no-messages", row["fork"], row["upstream"])
            .stdout.decode()
            .split("\n")
        )
        base = repo.text("merge-base", row["fork"], row["upstream"])
        self.base, self.fork, self.upstream, self.merged = (
            list_tree(repo, name) for name in (base, row["fork"], row["upstream"], tree)
        )
        committed = list_tree(repo, row["merge"])
        self.used = {*conflicted, *(path for path, entry in self.merged.items() if committed.get(path) != entry)}
        # A renamed file looks new, and then its old lines would count as one side's own.
        for side in ("fork", "upstream"):
            self.used.update(diff_trees(repo, base, row[side], renames=True).renames.values())
        self.edits = {"fork": {}, "upstream": {}, "result": {}}
        self.config, self.scars, self.planted = [], {}, []

    def read(self, tree, path):
        return self.blobs.content(tree.get(path))

    def other(self, side):
        return self.upstream if side == "fork" else self.fork

    def candidates(self, side, limit=25, with_added=False, endings=(*COMMENT, "json", "xml")):
        """Files that `side` changed by hand and that have no fault yet, in random order."""
        own = getattr(self, side)
        paths = []
        for path, entry in own.items():
            if entry in (self.base.get(path), self.other(side).get(path)):
                continue
            if path in self.used or path not in self.merged or ending(path) not in endings:
                continue
            if (with_added or path in self.base) and not GENERATED_PATH.search(path):
                paths.append(path)
        self.random.shuffle(paths)
        self.blobs.prefetch(
            tree.get(path) for path in paths[:limit] for tree in (self.base, self.fork, self.upstream, self.merged)
        )
        for path in paths[:limit]:
            content = self.read(own, path)
            if 0 < len(content) < MAX_BYTES and not GENERATED_HEADER.search(content[:1000]):
                yield path

    def put(self, group, kind, path, result=None, scanners=LOSS_SCANNERS, **details):
        """Record a fault that one of `scanners` should veto in `path`. `result` is that file's new content.

        The blobs are all in the clone: `merged` is the file in the maintainers' commit, to which `patch` applies.
        """
        self.used.add(path)
        trees = {"base": self.base, "fork": self.fork, "upstream": self.upstream, "merged": self.merged}
        blobs = {name: tree[path].oid for name, tree in trees.items() if path in tree}
        if result is not None:
            self.edits["result"][path] = self.blobs.add(result)
            details["patch"] = patch(path, self.read(self.merged, path), result)
        self.planted.append(
            {"group": group, "kind": kind, "path": path, "scanners": scanners, "blobs": blobs} | details
        )

    def commit(self):
        """Each side gets its planted changes on top. For a scar, the fork loses the lines, then has them again."""
        self.blobs.save([*self.scars.values(), *(entry for edits in self.edits.values() for entry in edits.values())])
        fork, upstream = self.row["fork"], self.row["upstream"]
        lossy = throwaway_commit(self.repo, write_tree(self.repo, fork, self.scars), fork)
        sides = [
            throwaway_commit(self.repo, write_tree(self.repo, tip, self.edits[side]), parent)
            for side, tip, parent in (("fork", fork, lossy), ("upstream", upstream, upstream))
        ]
        return throwaway_commit(self.repo, write_tree(self.repo, self.row["merge"], self.edits["result"]), *sides)
