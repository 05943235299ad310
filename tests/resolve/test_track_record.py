"""A conflict that comes back with each release, and what earlier syncs did with it."""

import pytest


def compose(owner, tag):
    return {"compose.yml": f"web:\n  image: hub.test/{owner}/app:v{tag}\n  restart: always\n"}


def after_syncs(fork, results):
    """Upstream raises its tag once for each of the `results`, which the fork commits, and then once more."""
    fork.build(compose("acme", "1.0"), compose("bolt", "1.0"), compose("acme", "1.1"))
    for minor, result in enumerate(results, 2):
        fork.merge_by_hand(result)
        fork.commit_upstream(compose("acme", f"1.{minor}"))
    return fork


def test_a_conflict_that_two_syncs_joined_is_joined_again(fork):
    after_syncs(fork, [compose("bolt", "1.1"), compose("bolt", "1.2")])
    assert fork.run("upstream").status == 0
    assert fork.read("compose.yml") == compose("bolt", "1.3")["compose.yml"]


def test_one_sync_makes_no_rule(fork):
    file = after_syncs(fork, [compose("bolt", "1.1")]).plan().files["compose.yml"]
    assert file["recommended"] == "proposal"


@pytest.mark.parametrize("taken_before", [[], [compose("bolt", "1.1")]])
def test_what_the_last_sync_turned_down_is_not_recommended(fork, taken_before):
    file = after_syncs(fork, [*taken_before, compose("bolt", "7.0")]).plan().files["compose.yml"]
    assert file["recommended"] is None
