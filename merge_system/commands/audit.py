"""`merge audit`: find what past syncs lost."""

from merge_system.commands.session import Session
from merge_system.config.settings import find_config
from merge_system.history.audit.findings import Audit
from merge_system.history.audit.run import audit as audit_history
from merge_system.plan.usual_upstream import configured_upstream


def audit(session: Session, revision: str, upstream: str | None, limit: int) -> Audit:
    repo = session.repo
    config = find_config(repo, session.config, repo.commit(revision))
    upstream = upstream or configured_upstream(repo, config)
    return audit_history(repo, revision, upstream, limit, config, session.progress)
