"""Run `merge file` on a folder of merge examples, such as the one in mergiraf's repository.

An example is a folder under a `working` folder, with files named Base, Left, Right and Expected. A
result is equal, equivalent (the same words, in another order or layout), asked, or wrong.
"""

import argparse
from collections import Counter
from pathlib import Path

from merge_system.commands.file import merge_single_file
from merge_system.git.merge import merge_file
from merge_system.syntax.languages import language_of
from merge_system.text.diff import tokens


def grade(folder):
    base, left, right = (next(folder.glob(f"{name}*")) for name in ("Base", "Left", "Right"))
    expected = folder / f"Expected{base.suffix}"
    named = folder / "language"
    name = named.read_text().strip() if named.exists() else base.name
    name = name if "." in name else f"file.{name}"
    if language_of(name) is None or not expected.exists():
        return None
    texts = [path.read_bytes() for path in (base, left, right)]
    draft = merge_single_file(name, *texts)
    wanted = expected.read_bytes()
    if draft.regions:
        return "asked, as expected" if b"<<<<<<<" in wanted else "asked"
    if draft.render() != wanted and draft == merge_file(*texts):
        return "git's clean merge, kept"
    if b"<<<<<<<" in wanted:
        return "settled where a conflict is expected"
    if draft.render() == wanted:
        return "equal"
    words = [Counter(token for token in tokens(text) if token not in b",;") for text in (draft.render(), wanted)]
    return "equivalent" if words[0] == words[1] else "wrong"


def main():
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("examples", type=Path)
    folders = sorted(path.parent for path in arguments.parse_args().examples.glob("*/working/*/Base*"))
    grades = {folder: found for folder in folders if (found := grade(folder))}
    for folder, found in grades.items():
        if found not in ("equal", "asked, as expected"):
            print(f"{found:<38}{folder.parent.parent.name}/{folder.name}")
    print(dict(Counter(grades.values())))


if __name__ == "__main__":
    main()
