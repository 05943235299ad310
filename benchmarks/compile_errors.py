"""How many of the compile errors that git's clean merges leave in Go code does the first `merge` on PATH name?

Each merge is made again, with git's result for the cleanly merged files and the maintainers' for the conflicted ones.
Its errors are those in cleanly merged files that neither parent has. They come from go/types, the type checker that
`go vet` runs first. `go vet` stops at a package's first error, and skips all that import the package, so the checker is
run through the Go team's `gopackages`, which goes on. That must be on PATH, with `go`:

    go install golang.org/x/tools/go/packages/gopackages@v0.54.0
"""

import json
import os
import posixpath
import re
import subprocess
import tempfile
from collections import defaultdict
from functools import partial
from pathlib import Path

import corpus

# For each kind of message, the name that it is about. The first pattern that matches holds.
SUBJECTS = (
    r"(?:missing|wrong type for) method (\w+)",
    r"has no (?:field or )?method (\w+)",
    r"undefined: (?:\w+\.)?(\w+)",
    r"unknown field (\w+)",
    r"arguments in call to .*?(\w+)$",
    r"in argument to .*?(\w+)(?:$|: )",
    r"assignment mismatch: .*?(\w+) returns",
    r"(\w+) (?:redeclared|already declared)",
    r"duplicate (?:case|key|index|method|field name) \W?(?:\w+\.)?(\w+)",
    r"imported as (\w+) and not used",
    r'(\w+)" imported and not used',
    r"declared and not used: (\w+)",
    r"could not import \S*?(\w+) ",
    r"cannot use [&*]?(?:\w+\.)*(\w+)",
)
# These errors have a cause of their own in each file. The others share one across files, such as a renamed function.
LOCAL = re.compile(r"and not used|redeclared|already declared|duplicate ")
POSITION = re.compile(r"(.+?):(\d+)(?::\d+)?")
# With a fixed author and date, a merge that is made again gets the same id.
AUTHOR = {"NAME": "Benchmark", "EMAIL": "benchmark@example.com", "DATE": "2024-01-01T12:00:00Z"}


def git(repo, *args, **options):
    return corpus.git(repo, *args, encoding="utf-8", **options).rstrip("\n")


def borrow_objects(clone, repo):
    """Make an empty repository that sees the clone's commits, so that nothing is written to the clone."""
    repo.mkdir(parents=True, exist_ok=True)
    git(repo, "init", "-q")
    objects = git(clone, "rev-parse", "--path-format=absolute", "--git-path", "objects")
    (repo / ".git/objects/info/alternates").write_text(f"{objects}\n")


def merge_again(repo, row, scratch):
    """The new merge commit, and the paths that git leaves in conflict."""
    command = ["git", "-C", repo, "merge-tree", "--write-tree", "-z", "--name-only", "--no-messages"]
    done = subprocess.run([*command, row["fork"], row["upstream"]], capture_output=True, encoding="utf-8")
    if done.returncode > 1:
        done.check_returncode()
    tree, *conflicted = done.stdout.split("\0")[:-1]

    # Mode 0 removes a path from the index, which is right where the maintainers' commit has no such file.
    entries = [f"0 {'0' * len(tree)}\t{path}" for path in conflicted]
    for entry in git(repo, "ls-tree", "-r", "-z", row["merge"]).split("\0"):
        if entry.partition("\t")[2] in conflicted:
            entries.append(entry)

    env = os.environ | {"GIT_INDEX_FILE": str(scratch / "merged-index")}
    for field, value in AUTHOR.items():
        env[f"GIT_AUTHOR_{field}"] = env[f"GIT_COMMITTER_{field}"] = value
    git(repo, "read-tree", tree, env=env)
    git(repo, "update-index", "-z", "--index-info", input="".join(f"{entry}\0" for entry in entries), env=env)
    tree = git(repo, "write-tree", env=env)
    commit = git(repo, "commit-tree", tree, "-p", row["fork"], "-p", row["upstream"], "-m", "Merge", env=env)
    git(repo, "update-ref", f"refs/merged/{row['merge']}", commit)
    return commit, conflicted


def load_packages(folder, arguments):
    """What `gopackages` says of each package. It prints JSON objects with nothing between them."""
    # Without cgo, no C compiler runs. A higher GOGC saves time at the cost of memory.
    env = os.environ | {"CGO_ENABLED": "0", "GOGC": "400"}
    command = ["gopackages", "-json", "-mode=allsyntax", *arguments]
    text = subprocess.run(command, cwd=folder, env=env, capture_output=True, check=True, encoding="utf-8").stdout
    position = 0
    while position < len(text):
        package, position = json.JSONDecoder().raw_decode(text, position)
        yield package


def check_types(repo, commit, paths, scratch):
    """The errors in the packages of these files, each as its path, line and message."""
    if not paths:
        return []
    folder = scratch / "files"
    folder.mkdir(exist_ok=True)
    env = os.environ | {"GIT_INDEX_FILE": str(scratch / "index")}
    git(repo, f"--work-tree={folder}", "read-tree", "--reset", "-u", commit, env=env)
    packages = {f"./{posixpath.dirname(path)}" for path in paths if (folder / path).exists()}
    if not packages:
        return []

    arguments = sorted(packages)
    # The packages' tests double the time, so they are checked only where a test is among the files.
    if any(path.endswith("_test.go") for path in paths):
        arguments.insert(0, "-test")

    errors = set()
    for package in load_packages(folder, arguments):
        for error in package.get("Errors", []):
            position = POSITION.fullmatch(error["Pos"])
            # A message that starts with a tab continues the one before it: "other declaration of X".
            if not position or error["Msg"].startswith("\t") or not position[1].startswith(str(folder)):
                continue
            path = Path(position[1]).relative_to(folder).as_posix()
            message = error["Msg"].splitlines()[0].replace(f"{folder}/", "")
            errors.add((path, int(position[2]), message))
    return sorted(errors)


def without_lines(message):
    return re.sub(r"\.go(:\d+)+", ".go", message)


def has_line(repo, parent, commit, path, number):
    """Whether the parent's version of the file has the line that has this number in the commit."""
    line = corpus.git(repo, "show", f"{commit}:{path}").split(b"\n")[number - 1]
    # This gives no lines if the parent has no such file.
    shown = subprocess.run(["git", "-C", repo, "show", f"{parent}:{path}"], capture_output=True).stdout
    return line in shown.split(b"\n")


def new_errors(repo, row, scratch):
    commit, conflicted = merge_again(repo, row, scratch)
    # If the maintainers' commit compiles, a cleanly merged file can only be broken in a package where they edited one.
    changed = git(repo, "diff-tree", "-r", "-z", "--name-only", commit, row["merge"]).split("\0")
    edited = [path for path in changed if path.endswith(".go")]
    errors = [error for error in check_types(repo, commit, edited, scratch) if error[0] not in conflicted]
    for parent in (row["fork"], row["upstream"]):
        # Only a parent that has an error's line can have that error.
        suspects = [path for path, line, _ in errors if has_line(repo, parent, commit, path, line)]
        old = check_types(repo, parent, suspects, scratch)
        known = {(path, without_lines(message)) for path, _, message in old}
        errors = [(path, line, text) for path, line, text in errors if (path, without_lines(text)) not in known]
    return {"commit": commit, "errors": errors}


def subject(message):
    for pattern in SUBJECTS:
        if found := re.search(pattern, message):
            return found[1]
    return None


def cause(path, message):
    name = subject(message) or without_lines(message)
    if LOCAL.search(message):
        return f"{name} in {path}"
    return name


def names(finding, path, line, message):
    """Whether the finding is at the error's line, or gives both its file and the name that it is about."""
    places = [finding, *finding["other_places"]]
    if any((place["path"], place["line"]) == (path, line) for place in places):
        return True
    text = f"{finding['message']} {finding['cause'] or ''}"
    if all(place["path"] != path for place in places) and path not in text:
        return False
    return subject(message) in re.findall(r"\w+", text)


def measure(cache, row):
    """The merge's errors, each with the findings that name it. The type checker runs only once for a merge."""
    repo = cache / row["repo"].replace("/", "+")
    stored = cache / f"{row['merge']}.json"
    if not stored.exists():
        try:
            with tempfile.TemporaryDirectory() as scratch:
                stored.write_text(json.dumps(new_errors(repo, row, Path(scratch).resolve())))
        except subprocess.CalledProcessError as error:
            return {"repo": row["repo"], "merge": row["merge"], "errors": [], "error": error.stderr[-500:]}
    checked = json.loads(stored.read_text())
    if not checked["errors"]:
        return {"repo": row["repo"], "merge": row["merge"], "errors": []}

    result = corpus.verify(row | {"clone": repo, "merge": checked["commit"]})
    errors = []
    for path, line, message in checked["errors"]:
        naming = [finding for finding in result["findings"] if names(finding, path, line, message)]
        errors.append(
            {
                "path": path,
                "line": line,
                "message": message,
                "cause": cause(path, message),
                "named_by": sorted({finding["scanner"] for finding in naming}),
                "vetoed": bool(corpus.vetoes(naming)),
            }
        )
    return result | {"merge": row["merge"], "commit": checked["commit"], "errors": errors}


def print_shares(title, results):
    """A cause counts as named if any of its errors is."""
    errors, causes = [], defaultdict(list)
    for result in results:
        for error in result["errors"]:
            errors.append(error)
            causes[result["merge"], error["cause"]].append(error)
    broken = [result for result in results if result["errors"]]
    print(f"\n{title}: {len(broken)} of {len(results)} merges have new errors")
    for label, field in (("named", "named_by"), ("vetoed", "vetoed")):
        by_error = [error for error in errors if error[field]]
        by_cause = [own for own in causes.values() if any(error[field] for error in own)]
        print(f"  errors {label}: {corpus.share(len(by_error), len(errors))}")
        print(f"  causes {label}: {corpus.share(len(by_cause), len(causes))}")


def print_misses(result):
    for error in result["errors"]:
        if not error["named_by"]:
            place = f"{error['path']}:{error['line']}"
            print(f"missed: {result['repo']} {result['merge'][:10]} {place}: {error['message']}", flush=True)


def main():
    arguments = corpus.parser(__doc__)
    arguments.add_argument("cache", type=Path, help="a folder that keeps the merges and their errors for the next run")
    corpus.add_details_option(arguments)
    options = arguments.parse_args()
    rows = corpus.read_rows(options)
    cache = options.cache.resolve()
    for name, clone in {row["repo"]: row["clone"] for row in rows}.items():
        borrow_objects(clone, cache / name.replace("/", "+"))

    results = []
    for _, result in corpus.each(partial(measure, cache), rows, options.jobs):
        corpus.record(options, result)
        print_misses(result)
        results.append(result)
    for name in dict.fromkeys(row["repo"] for row in rows):
        print_shares(name, [result for result in results if result["repo"] == name])
    print_shares("In all", results)


if __name__ == "__main__":
    main()
