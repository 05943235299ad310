# Copy to .github/workflows/, replace each YOUR-... placeholder, and require the check "merge verify".
name: Verify merges

# No path or branch filter: a required check that does not start blocks its pull request.
# Never pull_request_target: gates execute the pull request's code.
on:
  pull_request:
  merge_group:

env:
  UPSTREAM_URL: https://github.com/YOUR-UPSTREAM/YOUR-PROJECT.git
  UPSTREAM_BRANCH: main

permissions: {}

concurrency:
  group: merge-verify-${{ github.ref }}
  cancel-in-progress: true

jobs:
  verify:
    name: merge verify
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          persist-credentials: false

      # Without upstream's commits, a squashed or rebased sync looks like any other pull request.
      - name: Fetch upstream
        run: |
          git remote add -t "$UPSTREAM_BRANCH" -- upstream "$UPSTREAM_URL"
          git fetch --quiet --no-tags upstream

      # Install here what your gates need.

      - id: merge
        uses: YOUR-ORG/YOUR-COPY-OF-MERGE@YOUR-PINNED-COMMIT
        with:
          command: verify
          # On a pull request HEAD is GitHub's trial merge, whose first parent is the base branch.
          ref: ${{ github.event.merge_group.base_sha || 'HEAD^1' }}..HEAD

      - if: ${{ !cancelled() && steps.merge.outputs.report }}
        uses: actions/upload-artifact@v6
        with:
          name: merge-report
          # An artifact cannot hold every file name that git can.
          path: |
            ${{ steps.merge.outputs.report }}
            !${{ steps.merge.outputs.report }}/files
          overwrite: true
          retention-days: 14
