"""Run `merge verify` on merges that are known to have lost something, and show what it says of that file.

The manifest also needs the columns path, kind and what_happened.
"""

import json
import subprocess
from collections import Counter

import corpus


def verify(row):
    sides = ["--fork", row["fork"], "--upstream", row["upstream"]]
    done = subprocess.run(
        ["merge", "verify", row["merge"], *sides, "-C", row["clone"], "--json"], stdout=subprocess.PIPE
    )
    return json.loads(done.stdout)["findings"]


def main():
    options = corpus.parser(__doc__).parse_args()
    named, total = Counter(), Counter()
    for row, findings in corpus.each(verify, corpus.read_rows(options), options.jobs):
        own = [finding for finding in findings if finding["path"] == row["path"]]
        others = Counter(finding["severity"] for finding in findings if finding not in own)
        total[row["kind"]] += 1
        named[row["kind"]] += bool(own)
        print(f"\n{row['repo']} {row['merge'][:10]} {row['path']}\n  known: {row['what_happened']}")
        for finding in own:
            print(f"  {finding['severity']} {finding['scanner']}:{finding['line']} {finding['message']}")
        print(f"  in other files: {others['veto']} vetoes, {others['warning']} warnings")
    print("\nfile named:", ", ".join(f"{kind} {named[kind]}/{total[kind]}" for kind in total))


if __name__ == "__main__":
    main()
