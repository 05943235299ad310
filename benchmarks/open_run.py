"""Time `status`, `answer` and an answer in the page against the dry run, in a throwaway checkout of a fork.

Each answer is `fork`, for another conflicted file, spread evenly over the questions. The merge is aborted at the end.
"""

import argparse
import json
import statistics
import subprocess
import time
import urllib.request
from pathlib import Path

from speed import timed


def conflicted_questions(folder, ref):
    begun = subprocess.run(["merge", ref, "--no-commit", "--json"], cwd=folder, capture_output=True)
    files = json.loads(begun.stdout)["files"]
    return [file["path"] for file in files if file["status"] == "question" and file["category"] == "C"]


def time_page(folder, paths):
    """From the request to its reply, which has the scanned state."""
    with subprocess.Popen(["merge", "ui", "--no-browser"], cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        url = next(word for line in server.stdout for word in line.split() if word.startswith("http://"))
        origin, _, token = url.partition("/?token=")

        def call(name, body):
            request = urllib.request.Request(f"{origin}/api/{name}", json.dumps(body).encode(), {"X-Token": token})
            with urllib.request.urlopen(request) as reply:
                return json.load(reply)

        times = []
        try:
            for path in paths:
                seen = call("file", {"path": path})["seen"]
                started = time.perf_counter()
                call("act", [{"type": "answer", "seen": {path: seen}, "choice": "fork"}])
                times.append(time.perf_counter() - started)
        finally:
            server.terminate()
    return times


def main():
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("folder", type=Path)
    arguments.add_argument("ref")
    arguments.add_argument("--turns", type=int, default=5)
    options = arguments.parse_args()
    folder, turns = options.folder, options.turns
    dry_run = timed(["merge", options.ref, "--dry-run"], folder)
    questions = conflicted_questions(folder, options.ref)
    paths = questions[:: max(1, len(questions) // (2 * turns))][: 2 * turns]
    try:
        times = {
            "status": [timed(["merge", "status"], folder) for _ in range(turns)],
            "answer": [timed(["merge", "answer", path, "fork"], folder) for path in paths[::2]],
            "page": time_page(folder, paths[1::2]),
        }
    finally:
        timed(["merge", "abort"], folder)
    print(f"{'dry run':<10}{dry_run:6.2f} s")
    for name, seconds in times.items():
        median = statistics.median(seconds)
        print(f"{name:<10}{median:6.2f} s {median / dry_run:5.0%}   at most {max(seconds):.2f} s")


if __name__ == "__main__":
    main()
