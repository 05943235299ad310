"""How reports name whoever made a decision."""

_ACTORS = {
    "person": "a person",
    "config": "the config",
    "model": "a model",
    "agent": "an agent",
    "remembered": "an earlier run",
}


def describe_actor(actor: str) -> str:
    return _ACTORS.get(actor, actor)
