"""The envelope of everything that `--json` prints."""

import json

SCHEMA = 1


def to_json(fields: dict[str, object]) -> str:
    return json.dumps({"schema": SCHEMA} | fields)
