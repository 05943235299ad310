"""How reports name whoever made a decision."""

ACTORS = {
    "person": "a person",
    "config": "the config",
    "precedent": "precedent",
    "model": "a model",
    "agent": "an agent",
    "remembered": "an earlier run",
}


def describe_actor(actor: str) -> str:
    return ACTORS.get(actor, actor)
