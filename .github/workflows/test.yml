name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.13"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 120
    defaults:
      run:
        # On Windows, this is git's.
        shell: bash
    env:
      PYTHON: python
      # One job also runs the cases that are left out for time.
      MERGE_TEST_WIDE: ${{ matrix.os == 'ubuntu-latest' && matrix.python == '3.13' && '1' || '' }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
          cache: pip
          cache-dependency-path: pyproject.toml
      - run: scripts/setup all,dev
      - name: Carry out a sync with the built wheel
        run: |
          . scripts/system.sh
          "$bin/python" scripts/check-wheel
      - name: Run ruff, mypy and the tests
        if: ${{ !cancelled() }}
        # A short folder, since Windows limits a path to 260 characters. Each skipped test is listed with its reason.
        run: scripts/test --basetemp "$RUNNER_TEMP/t" -rfEs
