"""The limits on what is parsed and compared. `docs/limits.md` states them."""

MAX_PARSED_BYTES = 4 * 2**20
# Three trees, their nodes and the real parser together take over 1 kB for each token.
MAX_TOKENS = 400_000
MAX_DEPTH = 500
# Every level reads all the text below it again, so a large part may not lie as deep.
LARGE_PART_BYTES = 20_000
MAX_DEPTH_OF_LARGE_PART = 64
MAX_CHILDREN = 50_000
# At 254 levels, the YAML grammar writes past the end of a buffer.
MAX_INDENT = 240
# Of processor time. Ordinary code takes a tenth of a second for each MiB.
PARSE_SECONDS = 1.0
PARSE_SECONDS_PER_MIB = 3.0
# The account of a file's four versions takes about 1.5 kB for each line.
MAX_LINES = 400_000
MAX_LINE_BYTES = 100_000


class BeyondLimits(Exception):
    """A file cannot be read as a syntax tree. The message says why, and fits after "could not be checked:"."""
