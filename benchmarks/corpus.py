"""Reading a manifest of real merges, running a function over its rows, and running `merge`."""

import argparse
import csv
import json
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from itertools import groupby, islice
from pathlib import Path


def parser(description):
    made = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    made.add_argument("manifest", type=Path, help="tab-separated, with the columns repo, merge, fork and upstream")
    made.add_argument("clones", type=Path, help="a folder with a clone of OWNER/NAME at OWNER+NAME or OWNER/NAME")
    made.add_argument(
        "--where", action="append", default=[], metavar="COLUMN=A,B", help="keep rows whose value starts with A or B"
    )
    made.add_argument("--per-repo", type=int, metavar="N", help="keep only the first N rows of each repository")
    made.add_argument("--jobs", type=int, default=2)
    return made


def read_rows(options):
    with options.manifest.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    for condition in options.where:
        column, _, values = condition.partition("=")
        rows = [row for row in rows if row[column].startswith(tuple(values.split(",")))]
    if options.per_repo:
        rows = [row for _, own in groupby(rows, lambda row: row["repo"]) for row in islice(own, options.per_repo)]
    for row in rows:
        row["clone"] = find_clone(options.clones, row["repo"])
    return rows


def find_clone(clones, name):
    flat = clones / name.replace("/", "+")
    return flat if flat.exists() else clones / name


def each(function, rows, jobs):
    with ProcessPoolExecutor(jobs) as pool:
        for done, pair in enumerate(zip(rows, pool.map(function, rows), strict=True), 1):
            print(f"{done} of {len(rows)}", end="\r", file=sys.stderr)
            yield pair


def git(folder, *args, **options):
    return subprocess.run(["git", "-C", folder, *args], capture_output=True, check=True, **options).stdout


def judge(row, *words, env=None):
    """Run the first `merge` on PATH in the row's clone, and give its findings and choices in the report's order.

    A run that makes no report has an `error` and no findings, so that one crash does not end a long benchmark.
    """
    done = subprocess.run(["merge", *words, "-C", row["clone"], "--json"], env=env, capture_output=True, text=True)
    result = {name: row[name] for name in ("repo", "merge", "fork", "upstream")}
    report = json.loads(done.stdout or "{}")
    if "findings" not in report:
        return result | {"findings": [], "choices": [], "error": f"exit {done.returncode}: {done.stdout}{done.stderr}"}
    return result | {"findings": report["findings"], "choices": report.get("choices", [])}


def verify(row):
    return judge(row, "verify", row["merge"], "--fork", row["fork"], "--upstream", row["upstream"])


def vetoes(findings):
    return [finding for finding in findings if finding["severity"] == "veto"]


def first_files(findings):
    """The first three files that a reader of the report meets."""
    return list(dict.fromkeys(finding["path"] for finding in findings))[:3]


def add_details_option(arguments):
    arguments.add_argument(
        "--details", type=argparse.FileType("w", 1), metavar="FILE", help="write a line of JSON for each merge here"
    )


def record(options, result):
    """Keep one merge's result as soon as it is there, so that a run can be read before it ends."""
    if "error" in result:
        print("failed:", result["repo"], result["merge"][:10], result["error"], flush=True)
    if options.details:
        print(json.dumps(result), file=options.details)


def share(part, whole):
    return f"{part} of {whole} ({part / whole:.1%})" if whole else "0 of 0"
