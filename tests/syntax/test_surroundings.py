import json

from merge_system.syntax.surroundings import surroundings


def around(path, content, passage):
    start = content.index(passage)
    above, below = surroundings(path, content, start, start + len(passage))
    return above + passage + below


def test_a_large_table_keeps_the_owners_and_neighbours_of_the_passage():
    packages = {f"lib{number}": {"version": f"1.{number}"} for number in range(2000)}
    content = json.dumps({"name": "shop", "packages": packages, "last": 1}, indent=2).encode()
    near = json.loads(around("a.json", content, b'"version": "1.1000"\n'))
    assert list(near) == ["name", "packages", "last"]
    assert near["packages"].items() <= packages.items()
    assert {"lib990", "lib1000", "lib1010"} <= near["packages"].keys()
    assert len(near["packages"]) < 200


def test_a_file_without_a_language_is_cut_between_paragraphs():
    content = b"\n".join(b'[[package]]\nname = "lib%d"\n' % number for number in range(2000))
    near = around("Cargo.lock", content, b'name = "lib1000"\n')
    assert near in content and len(near) < 5000
    assert near.startswith(b"[[package]]\n") and near.endswith(b'"\n\n')


def test_a_file_with_a_syntax_error_stays_whole():
    content = b"def (:\n" + b"".join(b"step%d = order.weight\n" % number for number in range(2000))
    assert around("a.py", content, b"step1000 = order.weight\n") == content
