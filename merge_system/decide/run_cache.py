"""Keeping an open run's plan and the work of its scans, so that its later commands need not do that again.

The files are pickled. They are in the git directory, which only someone who could also install a hook can write.
"""

import hashlib
import io
import pickle
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec.structs import astuple, replace

from merge_system.decide.decisions import Plan
from merge_system.git.objects import present_objects
from merge_system.git.repo import Repo
from merge_system.plugin import Finding
from merge_system.scan.cache import storable
from merge_system.system.installation import installation
from merge_system.system.memo import KeptTables

_PLAN = "plan"
_SCANS = "scans"
_DIGEST_BYTES = hashlib.sha256().digest_size


class RunCache:
    """What cannot be written or read, or was made by another installation or from other `inputs`, is made again."""

    def __init__(self, repo: Repo, folder: Path, *inputs: object) -> None:
        self._repo, self._folder = repo, folder
        self._key = hashlib.sha256(ascii((installation(), inputs)).encode()).digest()

    def load(self) -> Plan | None:
        plan: Plan | None = self._read(_PLAN)
        if plan is None:
            return None
        # No ref keeps these from `git gc`.
        needed = {plan.survey.merged_id, plan.survey.base_id}
        if present_objects(self._repo, needed) != needed:
            return None
        plan.survey.scan_memo[KeptTables] = KeptTables(self._read(_SCANS))
        return plan

    def save(self, plan: Plan) -> None:
        tables = plan.survey.scan_memo.get(KeptTables)
        # A scanner's finding may hold something that cannot be pickled.
        with suppress(OSError, pickle.PicklingError, AttributeError, TypeError):
            self._folder.mkdir(exist_ok=True)
            if not self._has(_PLAN):
                self._write(_PLAN, replace(plan, survey=replace(plan.survey, scan_memo={})))
            if tables:
                self._write(_SCANS, tables.pickled(_dumps))

    def _has(self, name: str) -> bool:
        with suppress(OSError), (self._folder / name).open("rb") as file:
            return file.read(_DIGEST_BYTES) == self._key
        return False

    def _read(self, name: str) -> Any:
        if not self._has(name):
            return None
        with (self._folder / name).open("rb") as file:
            file.seek(_DIGEST_BYTES)
            checksum, content = file.read(_DIGEST_BYTES), file.read()
        if checksum != hashlib.sha256(content).digest():
            return None
        return _Unpickler(content, self._repo).load()

    def _write(self, name: str, value: object) -> None:
        """The checksum tells a half-written file, so nothing waits for the disk."""
        content = _dumps(value)
        (self._folder / name).write_bytes(self._key + hashlib.sha256(content).digest() + content)


def _dumps(value: object) -> bytes:
    file = io.BytesIO()
    pickler = pickle.Pickler(file, pickle.HIGHEST_PROTOCOL)
    pickler.dispatch_table = {Repo: lambda _repo: (_this_repo, ()), Finding: _reduce_finding}
    pickler.dump(value)
    return file.getvalue()


def _reduce_finding(finding: Finding) -> tuple[type[Finding], tuple[object, ...]]:
    return Finding, astuple(storable(finding))


def _this_repo() -> None:
    """Stands for the repository, whose environment may hold secrets, and whose folder may be moved."""


class _Unpickler(pickle.Unpickler):
    def __init__(self, content: bytes, repo: Repo) -> None:
        super().__init__(io.BytesIO(content))
        self._repo = repo

    def find_class(self, module: str, name: str) -> Any:
        found = super().find_class(module, name)
        if found is _this_repo:
            return lambda: self._repo
        return found
