"""Plant faults in real merges, and count how many the first `merge` on PATH vetoes in the right file.

Each fault goes into git's own result for a file that git merges cleanly, so it is the only fault there.
A drop takes a side's change away. Damage keeps its words and changes its meaning.
The planting uses none of the scanners' code.
"""

import functools
import json
import tempfile
from collections import Counter
from pathlib import Path

import corpus
from damage import plant_line_faults
from losses import plant_line_losses, plant_scar_and_declared_line, plant_twin
from planter import Planter, ending
from stale_calls import plant_stale_calls

from merge_system.git.repo import open_repo


def plant(planter, stale_calls):
    """A file takes one fault, so the kinds take turns: a small fork would otherwise have no file left for the last."""
    plant_line_faults(planter, "fork")
    plant_line_losses(planter)
    plant_scar_and_declared_line(planter)
    plant_twin(planter)
    plant_line_faults(planter, "fork")
    plant_line_faults(planter, "upstream", count=3)
    # These come last, so that a seed gives the same other faults with and without them.
    if stale_calls:
        plant_stale_calls(planter)


def is_caught(fault, findings):
    for veto in corpus.vetoes(findings):
        if veto["scanner"] in fault["scanners"] and fault.get("name", "") in veto["message"]:
            return True
    return False


def plant_and_verify(row, seed, stale_calls):
    with open_repo(row["clone"]).scratch() as repo, tempfile.TemporaryDirectory() as folder:
        planter = Planter(repo, row, seed)
        plant(planter, stale_calls)
        config = Path(folder, "config.yaml")
        config.write_text(json.dumps({"config_retention": planter.config}, ensure_ascii=False))
        result = corpus.judge(row, "verify", planter.commit(), "--config", config, env=repo.env)
    findings, choices = result.pop("findings"), result.pop("choices")
    for fault in planter.planted:
        fault["repo"] = row["repo"]
        fault["findings"] = [finding for finding in findings if finding["path"] == fault["path"]]
        fault["choices"] = [choice for choice in choices if choice["path"] == fault["path"]]
        fault["caught"] = is_caught(fault, fault["findings"])
    return result | {"seed": seed, "config_retention": planter.config, "planted": planter.planted}


def print_totals(faults):
    labels = {
        "kind": lambda fault: fault["kind"],
        "side": lambda fault: fault.get("side", "both"),
        "ending": lambda fault: ending(fault["path"]),
        "repository": lambda fault: fault["repo"],
    }
    for group in ("drop", "damage", "other"):
        own = [fault for fault in faults if fault["group"] == group]
        caught = [fault for fault in own if fault["caught"]]
        print(f"\n{group}: {corpus.share(len(caught), len(own))} caught")
        for title, label in labels.items():
            totals, hits = Counter(map(label, own)), Counter(map(label, caught))
            print(f"  by {title}:", ", ".join(f"{name} {hits[name]}/{total}" for name, total in sorted(totals.items())))


def main():
    arguments = corpus.parser(__doc__)
    arguments.add_argument("--seed", type=int, default=0, help="another seed plants other faults in the same merges")
    arguments.add_argument("--no-stale-calls", action="store_true", help="leave out the slowest kind to plant")
    corpus.add_details_option(arguments)
    options = arguments.parse_args()
    work = functools.partial(plant_and_verify, seed=options.seed, stale_calls=not options.no_stale_calls)
    faults = []
    for row, result in corpus.each(work, corpus.read_rows(options), options.jobs):
        corpus.record(options, result)
        faults += result["planted"]
        for fault in result["planted"]:
            if not fault["caught"]:
                print("missed:", row["repo"], row["merge"][:10], fault["kind"], fault["path"], flush=True)
    print_totals(faults)


if __name__ == "__main__":
    main()
