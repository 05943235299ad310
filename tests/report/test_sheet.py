"""What the decision sheet shows."""

import re

import yaml
from support import lines


def spaced(name, side, conflicts):
    """A file with a change of `side` on every tenth line."""
    return lines(name, 220, **{f"l{10 * number}": f"{name}_{number} = {side!r}" for number in range(1, conflicts + 1)})


def test_the_list_comes_first_by_work_and_cut_text_is_counted(fork):
    def files(side, imported, long):
        return {
            "many.py": spaced("many", side, 21) if side else lines("many", 220),
            "auth/a.css": f"a {{ content: '{side}' }}\n",
            "auth/b.css": f"a {{ content: '{side}' }}\n",
            "long.txt": lines(side or "base", long),
            "steps.py": f"def run():\n    start()\n{imported}    stop()\n",
        }

    fork.build(files("", "", 1), files("fork", "    audit()\n", 90), files("up", "    trace()\n", 2))
    shown = fork.run("upstream").out
    assert shown.index("  many.py  21 conflicts") < shown.index("The same conflict: auth/a.css and 1 more")

    text = fork.sheet.read_text()
    listed = re.findall(r"(?m)^# +(\d+)  ([^:]+):", text)
    assert [name for _, name in listed] == ["many.py", "long.txt", "The same conflict", "steps.py"]
    starts = [text.splitlines()[int(line) - 1] for line, _ in listed]
    assert starts == re.findall(r"(?m)^  - (?:path|group):.*", text)

    many, long, _, steps = yaml.safe_load(text)["questions"]
    assert f"# {21 - len(many['conflicts'])} more conflicts in the file" in text
    assert "the fork's 21 lines" in many["drops"]["upstream"]
    assert long["conflicts"][0]["fork_diff"].endswith("… 79 more lines\n")
    assert "the fork's 90 lines" in long["drops"]["upstream"]
    assert "+    trace()" in steps["proposal"]
