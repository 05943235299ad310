"""Patches are applied as the real `patch` applies them."""

import random
import subprocess

import pytest
from support import require

from merge_system.text.apply_patch import apply_hunks, read_patch
from merge_system.text.patch import make_patch


def edited(text, chance, tag):
    lines = text.splitlines(keepends=True)
    for number in range(chance.randint(1, 2)):
        start = chance.randint(0, len(lines))
        lines[start : start + chance.randint(0, 1)] = [b"%b %d\n" % (tag, number)]
    return b"".join(lines)


@pytest.mark.parametrize("fuzz", [0, 2])
def test_the_outcome_is_that_of_gnu_patch(tmp_path, fuzz):
    require("patch")
    if b"GNU" not in subprocess.run(["patch", "--version"], capture_output=True).stdout:
        pytest.skip("other versions of patch count fuzz in their own way")
    chance = random.Random(fuzz)
    file = tmp_path / "a"
    for _ in range(100):
        base = b"".join(b"line %d\n" % number for number in range(chance.randint(4, 30)))
        patch = make_patch("a", base, edited(base, chance, b"patched"))
        target = edited(base, chance, b"changed")
        file.write_bytes(target)
        real = subprocess.run(["patch", "-fs", f"-F{fuzz}", file], input=patch, capture_output=True)
        [diff] = read_patch(patch)
        outcome = apply_hunks(target, diff.hunks, fuzz)
        assert isinstance(outcome, bytes) == (real.returncode == 0), (patch, target)
        if real.returncode == 0:
            assert outcome == file.read_bytes()
