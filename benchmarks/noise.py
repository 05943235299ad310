"""Count what the first `merge` on PATH vetoes in maintainers' merges, and list the vetoes so that they can be read.

Select clean merges with `--where conflicted=0`. The maintainers' own edits are then left out: git's
merge is judged, by a dry run.
"""

import random
import time
from collections import Counter

import corpus


def judge(row):
    started = time.perf_counter()
    if row["conflicted"] == "0":
        result = corpus.judge(row, row["upstream"], "--dry-run", "--fork", row["fork"])
    else:
        result = corpus.verify(row)
    return result | {"seconds": time.perf_counter() - started}


def count_decisions(vetoes):
    """One merge's vetoes demand a decision for each cause, and one for each veto that has none."""
    causes = {veto["cause"] for veto in vetoes if veto["cause"]}
    alone = [veto for veto in vetoes if not veto["cause"]]
    return len(causes) + len(alone)


def summary(results):
    counts = Counter()
    for result in results:
        vetoes = corpus.vetoes(result["findings"])
        counts["vetoes"] += len(vetoes)
        counts["decisions"] += count_decisions(vetoes)
        counts["choices"] += len(result["choices"])
        if vetoes:
            counts["vetoed"] += 1
        if any(finding["severity"] == "warning" for finding in result["findings"]):
            counts["warned"] += 1
    return (
        f"{corpus.share(counts['vetoed'], len(results))} merges vetoed, {counts['warned']} with a warning; "
        f"{counts['vetoes']} vetoes, {counts['decisions']} decisions, {counts['choices']} choices"
    )


def print_sample(results, size):
    vetoes = [(result, veto) for result in results for veto in corpus.vetoes(result["findings"])]
    for result, veto in random.Random(1).sample(vetoes, min(size, len(vetoes))):
        print(result["repo"], result["merge"][:10], f"{veto['path']}:{veto['line']}", veto["message"])


def main():
    arguments = corpus.parser(__doc__)
    arguments.add_argument("--show", type=int, default=100, help="how many vetoes to list, drawn at random")
    corpus.add_details_option(arguments)
    options = arguments.parse_args()
    rows = corpus.read_rows(options)
    results = []
    for _, result in corpus.each(judge, rows, options.jobs):
        corpus.record(options, result)
        if "error" not in result:
            results.append(result)
    print_sample(results, options.show)
    findings = [finding for result in results for finding in result["findings"]]
    print(dict(Counter(f"{finding['scanner']} {finding['severity']}" for finding in findings)))
    for repo in sorted({result["repo"] for result in results}):
        print(f"{repo}:", summary([result for result in results if result["repo"] == repo]))
    print("all:", summary(results))
    if len(results) < len(rows):
        raise SystemExit(f"{len(rows) - len(results)} merges failed, and are not counted")


if __name__ == "__main__":
    main()
