"""Count what `merge verify` vetoes in maintainers' merges, and list the vetoes so that they can be read.

Select clean merges with `--where conflicted=0`. The maintainers' own edits are then left out: git's
merge is judged, as a dry run would judge it.
"""

import json
import random
import time
from collections import Counter
from pathlib import Path

import corpus

from merge_system.commands import Session
from merge_system.git.repo import open_repo
from merge_system.pipeline import quiet


def findings(row):
    started = time.perf_counter()
    with open_repo(row["clone"]).scratch() as repo:
        session = Session(repo, None, quiet)
        if row["conflicted"] == "0":
            outcome = session.dry_run(row["upstream"], row["fork"], [])
        else:
            outcome = session.verify(row["merge"], row["fork"], row["upstream"])
    found = [
        {"scanner": item.scanner}
        | {name: getattr(item.finding, name) for name in ("severity", "path", "line", "message")}
        for item in outcome.review.scan.findings
    ]
    return found, time.perf_counter() - started


def main():
    arguments = corpus.parser(__doc__)
    arguments.add_argument("--show", type=int, default=100, help="how many vetoes to list, drawn at random")
    arguments.add_argument("--details", type=Path, help="write every finding here, as JSON")
    options = arguments.parse_args()
    rows = corpus.read_rows(options)
    everything = [
        {"repo": row["repo"], "merge": row["merge"], "seconds": seconds} | finding
        for row, (found, seconds) in corpus.each(findings, rows, options.jobs)
        for finding in found
    ]
    if options.details:
        options.details.write_text(json.dumps(everything))
    vetoes = [finding for finding in everything if finding["severity"] == "veto"]
    for veto in random.Random(1).sample(vetoes, min(options.show, len(vetoes))):
        print(veto["repo"], veto["merge"][:10], f"{veto['path']}:{veto['line']}", veto["message"])
    print(dict(Counter(f"{finding['scanner']} {finding['severity']}" for finding in everything)))
    for severity in ("veto", "warning"):
        merges = {finding["merge"] for finding in everything if finding["severity"] == severity}
        print(f"{len(merges)} of {len(rows)} merges ({len(merges) / len(rows):.1%}) get a {severity}")


if __name__ == "__main__":
    main()
