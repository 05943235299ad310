"""Whether a person is there to be asked. A script is never kept waiting."""

import os
import sys

# Some runners give their jobs a terminal, and not all set CI.
CI_VARIABLES = (
    *("CI", "CONTINUOUS_INTEGRATION", "GITHUB_ACTIONS", "GITLAB_CI", "BUILDKITE", "CIRCLECI", "TF_BUILD"),
    *("JENKINS_URL", "BUILD_NUMBER", "TEAMCITY_VERSION", "CODEBUILD_BUILD_ID", "bamboo_buildKey"),
)


def has_person() -> bool:
    if any(name in os.environ for name in CI_VARIABLES):
        return False
    if not all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout, sys.stderr)):
        return False
    try:
        # A background job that reads from its terminal is stopped.
        return sys.platform == "win32" or os.tcgetpgrp(sys.stdin.fileno()) == os.getpgrp()
    except OSError:
        return False
