"""Run the first `merge` on PATH on merges that are known to have lost something, and show what it says of that file.

The manifest also needs the columns path, kind and what_happened.
"""

from collections import Counter

import corpus


def print_row(row, findings, own):
    print(f"\n{row['repo']} {row['merge'][:10]} {row['path']}\n  known: {row['what_happened']}")
    for finding in own:
        print(f"  {finding['severity']} {finding['scanner']}:{finding['line']} {finding['message']}")
    paths = list(dict.fromkeys(finding["path"] for finding in findings))
    if own:
        print(f"  file {paths.index(row['path']) + 1} of {len(paths)} named")
    others = Counter(finding["severity"] for finding in findings if finding not in own)
    print(f"  in other files: {others['veto']} vetoes, {others['warning']} warnings", flush=True)


def main():
    arguments = corpus.parser(__doc__)
    corpus.add_details_option(arguments)
    options = arguments.parse_args()
    rows = corpus.read_rows(options)
    named, vetoed, early = Counter(), Counter(), Counter()
    for row, result in corpus.each(corpus.verify, rows, options.jobs):
        corpus.record(options, result | {"path": row["path"], "kind": row["kind"]})
        own = [finding for finding in result["findings"] if finding["path"] == row["path"]]
        print_row(row, result["findings"], own)
        if own:
            named[row["kind"]] += 1
        if corpus.vetoes(own):
            vetoed[row["kind"]] += 1
        if row["path"] in corpus.first_files(result["findings"]):
            early[row["kind"]] += 1
    print()
    totals = Counter(row["kind"] for row in rows)
    for measure, counts in (("file named", named), ("file vetoed", vetoed), ("among the first three files", early)):
        kinds = ", ".join(f"{kind} {counts[kind]}/{total}" for kind, total in totals.items())
        print(f"{measure}: {corpus.share(counts.total(), len(rows))}; {kinds}")


if __name__ == "__main__":
    main()
