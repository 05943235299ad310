import random

from merge_system.text.diff import split_lines
from merge_system.text.line_sets import LineSet


def test_each_move_tells_how_the_sets_of_lines_differ():
    chance = random.Random(1)
    pool = [b"\n", b"}\n", b"}", b"a\r\n", *(b"    name%d = value\n" % number for number in range(700))]
    lines = chance.choices(pool, k=600)
    followed, before = LineSet(), set()
    for step in range(150):
        for _ in range(chance.randrange(5)):
            start = chance.choice([0, len(lines), chance.randrange(len(lines))])
            lines[start : start + chance.randrange(4)] = chance.choices(pool, k=chance.randrange(4))
        text = b"" if step == 70 else b"".join(lines)
        after = set(split_lines(text))
        assert followed.move_to(text) == (before - after, after - before)
        before = after
