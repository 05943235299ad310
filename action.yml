name: merge
description: Sync a long-lived fork with its upstream, or verify a sync, and lose nothing from either side.
branding: {icon: git-merge, color: green}

inputs:
  command:
    description: "`sync` merges into the checkout and pushes nothing. `verify` judges a merge that anyone made."
    required: true
  ref:
    description: For sync, the fetched ref to merge. For verify, a commit or a range BASE..HEAD.
    required: true
  upstream:
    description: For verify, upstream's side of a squashed or rebased sync.
    default: ""
  gates:
    description: "Gates execute upstream's code. `false` runs none, and lists them as unchecked."
    default: "true"
  plugins:
    description: Plug-ins to install beside merge, one pip requirement a line.
    default: ""
  working-directory:
    description: The fork's checkout, with its full history.
    default: .
  python-version:
    description: The Python that runs merge. The project's own is left as it is.
    default: "3.13"

outputs:
  verdict:
    description: "`clear`, `needs_decision` or `vetoed`."
    value: ${{ steps.run.outputs.verdict }}
  stage:
    description: "`up_to_date`, `committed`, `open`, `refused` or `verified`."
    value: ${{ steps.run.outputs.stage }}
  commit:
    description: The merge commit, if sync made one.
    value: ${{ steps.run.outputs.commit }}
  upstream:
    description: The commit on upstream's side.
    value: ${{ steps.run.outputs.upstream }}
  report:
    description: The folder that holds the reports.
    value: ${{ steps.run.outputs.report }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: ${{ inputs.python-version }}
        update-environment: false # gates must find the project's Python on PATH

    - id: install
      name: Install merge
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        PLUGINS: ${{ inputs.plugins }}
      run: |
        # -I keeps the project's modules and PYTHONPATH out of these interpreters.
        venv=$(mktemp -d "$RUNNER_TEMP/merge-venv.XXXXXX")
        "$PYTHON" -I -m venv "$venv"
        requirements=("$GITHUB_ACTION_PATH")
        while read -r plugin; do
          if [[ $plugin ]]; then requirements+=("$plugin"); fi
        done <<<"$PLUGINS"
        "$venv/bin/python" -I -m pip install --quiet --disable-pip-version-check -- "${requirements[@]}"
        echo "python=$venv/bin/python" >>"$GITHUB_OUTPUT"

    - id: run
      name: Run merge
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        PYTHON: ${{ steps.install.outputs.python }}
        COMMAND: ${{ inputs.command }}
        REF: ${{ inputs.ref }}
        UPSTREAM: ${{ inputs.upstream }}
        GATES: ${{ inputs.gates }}
      run: |
        refuse() { echo "::error title=merge::$1"; exit 2; }
        [[ $COMMAND == sync || $COMMAND == verify ]] || refuse "The input 'command' must be sync or verify."
        [[ $GATES == true || $GATES == false ]] || refuse "The input 'gates' must be true or false."
        [[ $REF ]] || refuse "The input 'ref' is empty."
        [[ $COMMAND == verify || -z $UPSTREAM ]] || refuse "The input 'upstream' goes with verify. Give sync a 'ref'."
        shallow=$(git rev-parse --is-shallow-repository) || refuse "There is no checkout. Run actions/checkout first."
        [[ $shallow == false ]] || refuse "The history is cut short. Give actions/checkout 'fetch-depth: 0'."

        if ! git config user.email >/dev/null; then
          name='github-actions[bot]' email='41898282+github-actions[bot]@users.noreply.github.com'
          export GIT_AUTHOR_NAME=${GIT_AUTHOR_NAME:-$name} GIT_AUTHOR_EMAIL=${GIT_AUTHOR_EMAIL:-$email}
          export GIT_COMMITTER_NAME=${GIT_COMMITTER_NAME:-$name} GIT_COMMITTER_EMAIL=${GIT_COMMITTER_EMAIL:-$email}
        fi

        report=$(mktemp -d "$RUNNER_TEMP/merge-report.XXXXXX")
        options=(--output "$report")
        if [[ $GATES == false ]]; then options+=(--no-gates); fi
        if [[ $UPSTREAM ]]; then options+=("--upstream=$UPSTREAM"); fi
        # The runner obeys commands in the log, which shows upstream's file names and subjects. Only annotations may pass.
        defuse() { sed -uE -e '/^::(error|warning|notice)[ :]/b' -e 's/^[^[:alnum:]]*::/| &/; s/##\[/## [/g'; }
        status=0
        "$PYTHON" -I -m merge_system "$COMMAND" "${options[@]}" -- "$REF" 2>&1 | defuse || status=$?
        if ((status > 1)) || [[ ! -f $report/report.json ]]; then
          refuse "merge could not run. This step's log has the cause and the remedy."
        fi

        "$PYTHON" -I - "$report" >>"$GITHUB_OUTPUT" <<'PYTHON'
        import json, pathlib, sys
        report = json.loads(pathlib.Path(sys.argv[1], "report.json").read_bytes())
        for key in "verdict", "stage", "commit", "upstream":
            print(f"{key}={report[key] or ''}")
        print(f"report={sys.argv[1]}")
        PYTHON
        cat "$report/report.md" >>"$GITHUB_STEP_SUMMARY"

        # The open run is shared with the checkout itself, so that a job that may write can pass it on.
        if [[ $COMMAND == sync ]] && git rev-parse --quiet --verify MERGE_HEAD >/dev/null; then
          "$PYTHON" -I -m merge_system share . >/dev/null
          git show "$(git rev-parse --verify refs/worktree/merge-shared):run.json" >"$report/run.json"
        fi

        # A check must fail. A sync that needs a person goes on, so that later steps can tell one.
        if [[ $COMMAND == verify ]]; then exit "$status"; fi
