import tracemalloc

from merge_system.scanners.reverse_impact.dropped_imports import dropped_imports


def test_a_bundle_on_one_line_takes_memory_in_proportion():
    old = b"".join(b"e.exports={name%d};" % number for number in range(3000))
    tracemalloc.start()
    try:
        dropped = dropped_imports(old, old.replace(b"name2999", b"other"))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert dropped == {b"name2999"}
    assert peak < 50 * len(old)
