"""The ledger as W3C PROV-JSON: operations are activities, and trees and versions of files are entities."""

from collections import defaultdict
from collections.abc import Iterable
from urllib.parse import quote

from merge_system.git.objects import Entry
from merge_system.history.ledger.entries import Operation, Record, RunHistory
from merge_system.text.display import one_line

Fields = dict[str, object]


class _Document:
    def __init__(self) -> None:
        self.parts: dict[str, dict[str, Fields]] = defaultdict(dict)

    def add(self, kind: str, name: str, fields: Fields) -> str:
        identifier = f"merge:{quote(name.encode(errors='surrogateescape'), safe='/')}"
        shown = {key: one_line(value) if isinstance(value, str) else value for key, value in fields.items() if value}
        self.parts[kind].setdefault(identifier, {}).update(shown)
        return identifier

    def relate(self, kind: str, **ends: str) -> None:
        self.parts[kind][f"_:{kind}{len(self.parts[kind])}"] = {f"prov:{name}": end for name, end in ends.items()}

    def agent(self, actor: str, name: str) -> str:
        kind = "prov:Person" if actor == "person" else "prov:SoftwareAgent"
        fields: Fields = {"prov:type": {"$": kind, "type": "prov:QUALIFIED_NAME"}, "prov:label": name or actor}
        return self.add("agent", f"{actor}/{name}", fields)

    def version(self, path: str, entry: Entry) -> str:
        return self.add("entity", f"file/{entry.oid}/{path}", {"merge:path": path, "merge:blob": entry.oid})

    def tree(self, oid: str) -> str:
        return self.add("entity", f"tree/{oid}", {"merge:tree": oid})

    def commit(self, oid: str) -> str:
        return self.add("entity", f"commit/{oid}", {"merge:commit": oid})


def to_prov(runs: Iterable[RunHistory]) -> dict[str, object]:
    document = _Document()
    for history in runs:
        run, records = history.run, history.records
        times: Fields = {"prov:startTime": records[0].time, "prov:endTime": records[-1].time}
        sync = document.add(
            "activity", f"run/{run.id}", times | {"prov:label": f"Merge {run.ref}", "merge:state": history.state}
        )
        for side in (run.fork, run.upstream):
            document.relate("used", activity=sync, entity=document.commit(side))
        if history.commit:
            document.relate("wasGeneratedBy", entity=document.commit(history.commit), activity=sync)
        for record in records:
            for number, operation in enumerate(record.operations):
                activity = _add_operation(document, record, f"operation/{record.oid}/{number}", operation)
                document.relate("wasInformedBy", informed=activity, informant=sync)
    return {"prefix": {"merge": "urn:merge-system:"}, **document.parts}


def _add_operation(document: _Document, record: Record, name: str, operation: Operation) -> str:
    fields: Fields = {"prov:type": operation.kind, "prov:startTime": record.time, "prov:endTime": record.time}
    fields |= {"merge:path": operation.path, "merge:choice": operation.choice, "merge:reason": operation.reason}
    activity = document.add("activity", name, fields)
    user = document.agent("person", record.user)
    agent = user if operation.actor == "person" else document.agent(operation.actor, operation.name)
    document.relate("wasAssociatedWith", activity=activity, agent=agent)
    if agent != user:
        document.relate("actedOnBehalfOf", delegate=agent, responsible=user, activity=activity)
    before = document.version(operation.path, operation.before) if operation.before else None
    after = document.version(operation.path, operation.after) if operation.after else None
    if operation.kind in ("apply", "undo", "abort") and not operation.path:
        before, after = document.tree(record.before), document.tree(record.after)
    if before:
        document.relate("used", activity=activity, entity=before)
    for file_name in operation.saw:
        exchange = document.add("entity", f"exchange/{file_name}", {"merge:object": f"{record.oid}:{file_name}"})
        document.relate("used", activity=activity, entity=exchange)
    if after and after != before:
        document.relate("wasGeneratedBy", entity=after, activity=activity)
        if before:
            document.relate("wasDerivedFrom", generatedEntity=after, usedEntity=before, activity=activity)
    return activity
