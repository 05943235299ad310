"""Reading a manifest of real merges, and running a function over its rows."""

import argparse
import csv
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
        flat = options.clones / row["repo"].replace("/", "+")
        row["clone"] = flat if flat.exists() else options.clones / row["repo"]
    return rows


def each(function, rows, jobs):
    with ProcessPoolExecutor(jobs) as pool:
        for done, pair in enumerate(zip(rows, pool.map(function, rows), strict=True), 1):
            print(f"{done} of {len(rows)}", end="\r", file=sys.stderr)
            yield pair


def git(folder, *args, **options):
    return subprocess.run(["git", "-C", folder, *args], capture_output=True, check=True, **options).stdout
