"""Plant losses in real merges, and count how many `merge verify` vetoes in the right file.

Each loss goes into git's own result for a file that git merges cleanly, so it is the only fault there.
The planting uses difflib and regular expressions, and none of the scanners' code.
"""

import difflib
import functools
import json
import random
import re
import subprocess
import tempfile
from collections import Counter, defaultdict
from pathlib import Path, PurePosixPath

import corpus

from merge_system.git.objects import Blobs, diff_trees, list_tree, throwaway_commit, write_tree
from merge_system.git.repo import open_repo

COMMENT = dict.fromkeys("c cc cpp h cu cs go java js jsx kt php rs ts tsx vue swift".split(), b"// ")
COMMENT |= dict.fromkeys("py rb sh yml yaml toml".split(), b"# ")
NOT_CODE = re.compile(rb"\s*(?:#|//|/?\*|<!--|\"\"\"|'''|$)")
STATEMENT = re.compile(rb"\w\(|\w\s*:?=\s*\S|^\s*(?:import|use|return)\b|^\s*\"?[\w.-]+\"?: \S")
TWINS = {
    ".ts": ".tsx",
    ".tsx": ".ts",
    ".js": "/index.js",
    ".jsx": ".js",
    ".py": "/__init__.py",
    ".rs": "/mod.rs",
    ".java": ".kt",
}
FUNCTION = {
    "py": rb"^def (\w{6,})\(",
    "go": rb"^func (\w{6,})\(",
    "ts": rb"^export (?:async )?function (\w{6,})\(",
    "js": rb"^export (?:async )?function (\w{6,})\(",
    "rs": rb"^pub (?:async )?fn (\w{6,})\(",
    "kt": rb"^(?:internal )?fun (\w{6,})\(",
    "cpp": rb"^[a-z][\w:<>]+ [*&]?(\w{6,})\([^;]*\{$",
    "php": rb"^\s+public static function (\w{6,})\(",
    "java": rb"^\s+public static \w+ (\w{6,})\(",
    "cs": rb"^\s+public static \w+ (\w{6,})\(",
}
PARAMETER = {
    "go": b"planted int",
    "ts": b"planted: number",
    "rs": b"planted: u8",
    "kt": b"planted: Int",
    "php": b"$planted",
}
PARAMETER |= dict.fromkeys(("cpp", "java", "cs"), b"int planted")


def ending(path):
    return PurePosixPath(path).suffix[1:]


def code_hunks(old, new, tag):
    """The passages that `new` inserts or deletes, where they are plainly code and the other version lacks them."""
    source, other = (new, old) if tag == "insert" else (old, new)
    flat = b"".join(b"".join(other).split())
    for kind, i, j, k, m in difflib.SequenceMatcher(None, old, new).get_opcodes():
        passage = new[k:m] if kind == "insert" else old[i:j]
        code = [line for line in passage if not NOT_CODE.match(line)]
        before = b"".join(source[: k if kind == "insert" else i])
        in_comment = (
            before.count(b'"""') % 2
            or before.rfind(b"/*") > before.rfind(b"*/")
            or re.search(rb'/\*|"""', b"".join(passage))
        )
        if (
            kind == tag
            and not in_comment
            and any(STATEMENT.search(line) and b"".join(line.split()).rstrip(b",") not in flat for line in code)
        ):
            yield b"".join(passage), b"".join(new[max(0, k - 3) : k])


class Planter:
    def __init__(self, repo, row):
        self.repo, self.row, self.blobs = repo, row, Blobs(repo)
        self.random = random.Random(row["merge"])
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
        return self.blobs.read(tree.get(path)) or b""

    def candidates(self, side, limit=25, with_added=False):
        own = getattr(self, side)
        paths = [
            path
            for path, entry in own.items()
            if ending(path) in (*COMMENT, "json", "xml")
            and (with_added or path in self.base)
            and path in self.merged
            and entry not in (self.base.get(path), self.other(side).get(path))
            if path not in self.used and not re.search(r"lock|vendor|third.party|\.min\.|\.pb\.|generated|gen_", path)
        ]
        self.random.shuffle(paths)
        self.blobs.prefetch(
            tree.get(path) for path in paths[:limit] for tree in (self.base, self.fork, self.upstream, self.merged)
        )
        return [
            path
            for path in paths[:limit]
            if 0 < len(self.read(own, path)) < 60_000 and b"DO NOT EDIT" not in self.read(own, path)[:600]
        ]

    def other(self, side):
        return self.upstream if side == "fork" else self.fork

    def put(self, kind, scanner, path, **contents):
        self.used.add(path)
        self.planted.append({"kind": kind, "scanner": scanner, "path": path})
        for tree, content in contents.items():
            self.edits[tree][path] = self.blobs.add(content)

    def hunk_of(self, side, tag):
        for path in self.candidates(side):
            old, new, merged = (self.read(tree, path) for tree in (self.base, getattr(self, side), self.merged))
            for passage, anchor in code_hunks(old.splitlines(True), new.splitlines(True), tag):
                unique = merged.count(passage if tag == "insert" else anchor) == 1
                if unique and (tag == "delete" or passage not in self.read(self.other(side), path)):
                    return path, merged, passage, anchor
        return None

    def plant_line_losses(self):
        for side in ("fork", "upstream"):
            if found := self.hunk_of(side, "insert"):
                path, merged, passage, _ = found
                self.put(f"{side}'s lines dropped", "three_way_diff", path, result=merged.replace(passage, b""))
            if found := self.hunk_of(side, "delete"):
                path, merged, passage, anchor = found
                self.put("deletion undone", "three_way_diff", path, result=merged.replace(anchor, anchor + passage))
            if found := self.hunk_of(side, "insert"):
                self.put(
                    "file replaced whole", "three_way_diff", found[0], result=self.read(self.other(side), found[0])
                )
        if (found := self.hunk_of("fork", "insert")) and ending(found[0]) in COMMENT:
            path, merged, passage, _ = found
            commented = b"".join(COMMENT[ending(path)] + line for line in passage.splitlines(True))
            self.put("commented out", "three_way_diff", path, result=merged.replace(passage, commented))

    def plant_scar_and_declared_line(self):
        for kind, scanner in (("scar lost again", "scar_list"), ("declared line lost", "config_retention")):
            if found := self.hunk_of("fork", "insert"):
                path, merged, passage, _ = found
                lines = [
                    line
                    for line in passage.splitlines()
                    if not NOT_CODE.match(line) and merged.count(line.strip()) == 1
                ]
                if not lines:
                    continue
                self.put(kind, scanner, path, result=merged.replace(passage, b""))
                if scanner == "scar_list":
                    self.scars[path] = self.blobs.add(self.read(self.fork, path).replace(passage, b""))
                else:
                    self.config.append({"path": path, "lines": [max(lines, key=len).decode(errors="replace")]})

    def plant_twin(self):
        added = [
            path
            for path in self.fork
            if path not in self.base and path not in self.upstream and path in self.merged and path not in self.used
        ]
        for path in self.random.sample(added, min(1, len(added))):
            name = PurePosixPath(path)
            competes = name.suffix in TWINS and name.stem not in ("index", "mod", "__init__") and "." not in name.stem
            twin = (
                f"{name.with_suffix('')}{TWINS[name.suffix]}" if competes else str(name.with_name(name.name.swapcase()))
            )
            if twin not in self.merged:
                self.put("competing file", "shadow_conflict", path)
                self.edits["upstream"][twin] = self.edits["result"][twin] = self.blobs.add(b"\n")

    def plant_stale_calls(self):
        """Change a function that has one definition in the tree, and that one side's own lines call by its name."""
        for side in ("fork", "upstream"):
            calls = defaultdict(list)
            for path in self.candidates(side, 80, with_added=True):
                own = set(self.read(self.merged, path).split(b"\n")) - set(
                    self.read(self.other(side), path).split(b"\n")
                )
                text = re.sub(rb'"[^"\n]*"', b"", b"\n".join(line for line in own if not NOT_CODE.match(line)))
                call = (
                    rb"\b[A-Z]\w+(?:::|\.)(\w{6,})\("
                    if ending(path) in ("php", "java", "cs")
                    else rb"(?<![\w.:>])(?<!\) )(?<!def )(?<!fn )(?<!func )(?<!fun )(?<!function )(\w{6,})\("
                )
                for name in set(re.findall(call, text)) if ending(path) in FUNCTION else ():
                    # Where names must be imported, only an imported one surely means the repository's function.
                    imported = rb"(?:import|use (?!std))[\w\s,:{(]*\b%b\b" % name
                    if ending(path) not in ("py", "ts", "js", "rs") or re.search(
                        imported, self.read(self.merged, path)
                    ):
                        calls[name].append(path)
            for name in self.random.sample(sorted(calls), min(40, len(calls))):
                self.break_function(name, calls[name][0], "upstream" if side == "fork" else "fork")

    def break_function(self, name, caller, changer):
        language = ending(caller)
        paths = self.files_with[language].get(name, [])
        if len(paths) > 40:
            return
        self.blobs.prefetch(self.merged[path] for path in paths)
        declaration = (
            rb"(?m)^\s*(?:(?!return|else|await|new)[\w<>:*&]+ +)+[*&]?%b\([^;]*$|\b(?:def|fn|func|fun|function) %b\b"
            % (name, name)
        )
        homes = [
            path
            for path in paths
            if re.search(declaration, self.read(self.merged, path))
            or (language == "cpp" and ending(path) in ("h", "hpp"))
        ]
        if len(homes) != 1 or ending(homes[0]) != language or {*homes, caller} & self.used or homes[0] == caller:
            return
        [home] = homes
        text = self.read(self.merged, home)
        found = [match for match in re.finditer(FUNCTION[language], text, re.MULTILINE) if match[1] == name]
        if len(found) != 1 or not self.base.get(home) == self.fork.get(home) == self.upstream.get(home):
            return
        end = found[0].end(1)
        if self.random.random() < 0.5:
            kind, changed = "stale call: renamed", text[:end] + b"Planted" + text[end:]
        else:
            comma = b"" if text[end + 1 :].lstrip().startswith(b")") else b", "
            kind, changed = (
                "stale call: new parameter",
                text[: end + 1] + PARAMETER.get(language, b"planted") + comma + text[end + 1 :],
            )
        self.used.add(home)
        self.edits[changer][home] = self.edits["result"][home] = self.blobs.add(changed)
        self.put(kind, "reverse_impact", caller)
        self.planted[-1]["name"] = name.decode()

    @functools.cached_property
    def files_with(self):
        """By file ending and word. C++ headers count as C++."""
        index = defaultdict(lambda: defaultdict(list))
        paths = {entry.oid: path for path, entry in self.merged.items() if ending(path) in (*FUNCTION, "h", "hpp")}
        for oid, text in self.blobs.stream(self.merged[path] for path in paths.values()):
            for word in set(re.findall(rb"\b\w{6,}(?=\()", text or b"")):
                index[{"h": "cpp", "hpp": "cpp"}.get(ending(paths[oid]), ending(paths[oid]))][word].append(paths[oid])
        return index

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


def plant_and_verify(row):
    with open_repo(row["clone"]).scratch() as repo, tempfile.TemporaryDirectory() as folder:
        planter = Planter(repo, row)
        planter.plant_stale_calls()
        planter.plant_line_losses()
        planter.plant_scar_and_declared_line()
        planter.plant_twin()
        config = Path(folder, "config.yaml")
        config.write_text(json.dumps({"config_retention": planter.config}, ensure_ascii=False))
        command = ["merge", "verify", planter.commit(), "-C", row["clone"], "--config", config, "--json"]
        report = json.loads(subprocess.run(command, env=repo.env, stdout=subprocess.PIPE).stdout)
    vetoes = [finding for finding in report["findings"] if finding["severity"] == "veto"]
    return [
        loss
        | {
            "caught": any(
                (v["scanner"], v["path"]) == (loss["scanner"], loss["path"]) and loss.get("name", "") in v["message"]
                for v in vetoes
            )
        }
        for loss in planter.planted
    ]


def main():
    options = corpus.parser(__doc__).parse_args()
    losses = []
    for row, planted in corpus.each(plant_and_verify, corpus.read_rows(options), options.jobs):
        losses += planted
        for loss in planted:
            if not loss["caught"]:
                print(
                    "missed:",
                    row["repo"],
                    row["merge"][:10],
                    loss["kind"],
                    loss["path"],
                    loss.get("name", ""),
                    flush=True,
                )
    for label in (
        lambda loss: loss["kind"],
        lambda loss: ending(loss["path"]),
        lambda loss: loss["scanner"],
        lambda _: "all",
    ):
        total, caught = Counter(map(label, losses)), Counter(label(loss) for loss in losses if loss["caught"])
        print(", ".join(f"{name} {caught[name]}/{number}" for name, number in total.most_common()))


if __name__ == "__main__":
    main()
