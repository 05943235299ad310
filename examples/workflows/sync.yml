# Copy to .github/workflows/ and replace each YOUR-... placeholder.
# A clear merge becomes a pull request. One that needs a person becomes an issue and a shared run.
name: Sync with upstream

on:
  schedule:
    - cron: "23 3 * * *"
  workflow_dispatch:

env:
  UPSTREAM_URL: https://github.com/YOUR-UPSTREAM/YOUR-PROJECT.git
  UPSTREAM_BRANCH: main

permissions: {}

concurrency:
  group: merge-sync

defaults:
  run:
    shell: bash

jobs:
  # Gates execute upstream's code, so this job gets no secret, and no token that can write.
  merge:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: read
    outputs:
      # With nothing new to merge, a veto is about conflict markers that an earlier sync committed.
      stage: ${{ steps.merge.outputs.stage == 'up_to_date' && steps.merge.outputs.verdict == 'vetoed' && 'open' || steps.merge.outputs.stage }}
      upstream: ${{ steps.merge.outputs.upstream }}
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          persist-credentials: false

      - name: Fetch upstream
        run: |
          git remote add -t "$UPSTREAM_BRANCH" -- upstream "$UPSTREAM_URL"
          git fetch --quiet upstream

      # With the records that people have sent by `merge ledger push`, a conflict that one of them has settled is not
      # asked again. The pattern also fits where there is no ledger yet.
      - name: Fetch the ledger
        run: |
          GIT_TERMINAL_PROMPT=0 git fetch --quiet --no-tags origin 'refs/merge-system/ledger*:refs/merge-system/ledger*' ||
            echo "::notice::The ledger could not be fetched. A private repository needs a read-only credential for that."

      # Install here what your gates need.

      - id: merge
        uses: YOUR-ORG/YOUR-COPY-OF-MERGE@YOUR-PINNED-COMMIT
        with:
          command: sync
          ref: upstream/${{ env.UPSTREAM_BRANCH }}

      - name: Bundle the merge commit
        if: ${{ steps.merge.outputs.stage == 'committed' }}
        env:
          REPORT: ${{ steps.merge.outputs.report }}
        run: git bundle create --quiet "$REPORT/merge.bundle" HEAD "^$GITHUB_SHA"

      - if: ${{ steps.merge.outputs.stage != 'up_to_date' || steps.merge.outputs.verdict == 'vetoed' }}
        uses: actions/upload-artifact@v6
        with:
          name: merge-report
          # An artifact cannot hold every file name that git can.
          path: |
            ${{ steps.merge.outputs.report }}
            !${{ steps.merge.outputs.report }}/files
          overwrite: true
          retention-days: 14

  # This job can write. What the first one hands over is data: it is never checked out or run.
  publish:
    needs: merge
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: write
      issues: write
      pull-requests: write
    env:
      GH_REPO: ${{ github.repository }} # or gh may choose the repository that this one was forked from
      SYNC_BRANCH: sync/${{ github.ref_name }}
      LABEL: sync:${{ github.ref_name }}
      BOT_EMAIL: 41898282+github-actions[bot]@users.noreply.github.com
      RUN_URL: ${{ github.server_url }}/${{ github.repository }}/actions/runs/${{ github.run_id }}
      STAGE: ${{ needs.merge.outputs.stage }}
      UPSTREAM_COMMIT: ${{ needs.merge.outputs.upstream }}
    steps:
      - if: ${{ env.STAGE != 'up_to_date' }}
        uses: actions/checkout@v6
        with:
          fetch-depth: 0
          token: ${{ secrets.SYNC_TOKEN || github.token }}

      - if: ${{ env.STAGE != 'up_to_date' }}
        uses: actions/download-artifact@v7
        with:
          name: merge-report
          path: ${{ runner.temp }}/report

      - id: pull
        name: Open or update the pull request
        if: ${{ env.STAGE == 'committed' }}
        env:
          GH_TOKEN: ${{ secrets.SYNC_TOKEN || github.token }}
        run: |
          hand_over() { echo "obstacle=$1" >>"$GITHUB_OUTPUT"; exit "${2:-0}"; }

          git fetch --quiet --no-tags --no-recurse-submodules "$RUNNER_TEMP/report/merge.bundle" HEAD
          new=$(git rev-parse FETCH_HEAD)
          if [[ $(git show -s --format=%P "$new") != "$GITHUB_SHA $UPSTREAM_COMMIT" ]]; then
            echo "::error::The bundle does not hold a merge of upstream into this run's commit."
            exit 1
          fi

          # Anyone can open a pull request from a branch of the same name in another repository.
          pull=$(gh pr list --head "$SYNC_BRANCH" --base "$GITHUB_REF_NAME" --json number,isCrossRepository \
            --jq 'map(select(.isCrossRepository | not))[0].number // empty')

          # The branch may be replaced only if all it adds is one merge, as this workflow committed it.
          old=$(git rev-parse --quiet --verify "refs/remotes/origin/$SYNC_BRANCH") || old=
          added=$(git log --first-parent --format='%ce %P' "${old:-$GITHUB_SHA}" "^$GITHUB_SHA")
          if [[ $added && ! $added =~ ^"$BOT_EMAIL"\ [0-9a-f]+\ [0-9a-f]+$ ]]; then
            [[ $pull ]] || hand_over "The sync branch holds someone's commits, and has no pull request. Merge or delete it."
            echo "::warning::Pull request #$pull holds someone's commits. Syncing waits until it is merged."
            exit 0
          fi

          # On a branch here, upstream's workflows could run with this repository's secrets before anyone read them.
          if ! git diff --quiet "$GITHUB_SHA" "$new" -- .github/workflows; then
            hand_over "The merge is clear, but it changes \`.github/workflows\`. Read those changes before you push them."
          fi

          # Pushing the same merge again would only restart the checks and dismiss the reviews.
          if [[ -z $old || $(git show -s --format='%T %P' "$old") != "$(git show -s --format='%T %P' "$new")" ]]; then
            git push --quiet "--force-with-lease=refs/heads/$SYNC_BRANCH:$old" origin "$new:refs/heads/$SYNC_BRANCH" ||
              hand_over "The merge is clear, but its push was refused. The run's log says why." 1
          elif [[ $pull ]]; then
            exit 0
          fi

          {
            echo "**Land this with \"Create a merge commit\".** A squash or a rebase drops the record of what was merged,"
            echo "and the next sync meets the same changes again. [The run]($RUN_URL) has the full report."
            echo
            cat "$RUNNER_TEMP/report/report.md"
          } >"$RUNNER_TEMP/body.md"
          text=(--title "Sync with upstream at ${UPSTREAM_COMMIT:0:10}" --body-file "$RUNNER_TEMP/body.md")
          if [[ $pull ]]; then
            gh pr edit "$pull" "${text[@]}"
          else
            gh pr create --head "$SYNC_BRANCH" --base "$GITHUB_REF_NAME" "${text[@]}"
          fi

      - id: share
        name: Share the open run
        if: ${{ env.STAGE == 'open' }}
        run: |
          run=$RUNNER_TEMP/report/run.json
          is_undecided() { jq -e '.decisions | .files + .waivers == []' >/dev/null; }
          [[ -f $run ]] || exit 0

          name=$(jq -rn --arg branch "$GITHUB_REF_NAME" '$branch | @uri')
          # Git cannot store a much longer name.
          if ((${#name} > 200)); then
            name=$(printf %s "$GITHUB_REF_NAME" | sha256sum | cut -d ' ' -f 1)
          fi
          ref=refs/merge-system/runs/$name
          old=$(git ls-remote origin "$ref" | awk -v ref="$ref" '$2 == ref { print $1 }')
          if [[ $old ]]; then
            git fetch --quiet --no-tags --no-recurse-submodules origin "$ref"
            theirs=$(git show "$old:run.json" | jq -r .decisions.upstream)
            # People's answers stay until their sync has landed.
            if ! git show "$old:run.json" | is_undecided &&
              ! git merge-base --is-ancestor --end-of-options "$theirs" HEAD 2>/dev/null; then
              echo "upstream=$theirs" | head -n 1 >>"$GITHUB_OUTPUT"
              exit 0
            fi
          fi

          # Decisions in it may come from upstream's code in a gate. Those from the ledger are found again in a clone.
          is_undecided <"$run" || exit 0

          tree=$(printf '100644 blob %s\trun.json\n' "$(git hash-object -w "$run")" | git mktree)
          new=$(git -c user.name=merge -c user.email="$BOT_EMAIL" commit-tree -m "Open sync" "$tree")
          if git push --quiet "--force-with-lease=$ref:$old" origin "$new:$ref"; then
            echo "upstream=$UPSTREAM_COMMIT" >>"$GITHUB_OUTPUT"
          fi

      - name: Ask for a person, or withdraw the request
        if: ${{ !cancelled() && (success() || steps.pull.outputs.obstacle) }}
        env:
          GH_TOKEN: ${{ github.token }}
          OBSTACLE: ${{ steps.pull.outputs.obstacle }}
          SHARED_UPSTREAM: ${{ steps.share.outputs.upstream }}
        run: |
          case $STAGE in
            committed | up_to_date) ;;
            refused) OBSTACLE="The merge is clear, but a hook or the signer refused its commit." ;;
            *) OBSTACLE="The merge has open questions or vetoes, so no branch was pushed." ;;
          esac

          enabled=$(gh repo view "$GH_REPO" --json hasIssuesEnabled --jq .hasIssuesEnabled)
          issue=
          if [[ $enabled == true ]]; then
            issue=$(gh issue list --label "$LABEL" --json number --jq '.[0].number // empty')
          fi
          if [[ -z $OBSTACLE ]]; then
            if [[ $issue ]]; then gh issue close "$issue" --comment "Nothing is open as of [this run]($RUN_URL)."; fi
            exit 0
          fi

          [[ $UPSTREAM_COMMIT =~ ^[0-9a-f]{40,64}$ ]] || { echo "::error::Upstream's commit is not a commit id."; exit 1; }
          case $SHARED_UPSTREAM in
            "") begin="merge ledger fetch"$'\n'"merge $UPSTREAM_COMMIT" ;;
            "$UPSTREAM_COMMIT") begin="merge resume --from origin" ;;
            # Someone has begun an earlier one. The second command carries their answers over.
            *) begin="merge resume --from origin --no-commit"$'\n'"merge $UPSTREAM_COMMIT" ;;
          esac
          cat >"$RUNNER_TEMP/steps.md" <<TEXT
          $OBSTACLE To finish it in your clone:

          \`\`\`sh
          git fetch origin
          git fetch ${UPSTREAM_URL@Q} ${UPSTREAM_BRANCH@Q}
          git switch --no-track -c sync-${UPSTREAM_COMMIT:0:10} origin/${GITHUB_REF_NAME@Q}
          $begin
          \`\`\`

          If it stops, answer or waive what it lists and run \`merge resume\`. Then \`git push -u origin HEAD\`, open a
          pull request, and land it with "Create a merge commit". To leave the rest to someone else, run \`merge share\`.
          [The run]($RUN_URL) has the full report.

          TEXT
          cat "$RUNNER_TEMP/steps.md" >>"$GITHUB_STEP_SUMMARY"
          if [[ $enabled != true ]]; then
            echo "::error::The sync needs a person, and this repository has issues turned off. See the run's summary."
            exit 1
          fi

          cat "$RUNNER_TEMP/steps.md" "$RUNNER_TEMP/report/report.md" >"$RUNNER_TEMP/body.md"
          if [[ $issue ]]; then
            gh issue edit "$issue" --body-file "$RUNNER_TEMP/body.md"
          else
            gh label create "$LABEL" --force --color d93f0b --description "A sync that waits for a person"
            gh issue create --label "$LABEL" --title "The sync of $GITHUB_REF_NAME needs a person" \
              --body-file "$RUNNER_TEMP/body.md"
          fi
