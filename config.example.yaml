# Save as .merge/config.yaml in the fork. The file is optional, and so is every key in it.
# Paths are patterns in the syntax of .gitignore; app/[id]/ means that folder. A misspelt key is an error.
version: 1

# What plain `merge sync` fetches and merges. The other commands use it in place of a guess.
upstream: upstream/main
# With a URL, a fresh clone needs no remote. `prefix` is the folder that holds upstream, if one does.
# upstream: {url: "https://example.org/lib.git", branch: main, prefix: vendor/lib}

# Lines that must stay in the result, live and not commented out, in a file of the same name.
config_retention:
  - path: Dockerfile
    lines: ["ENV CORP_MODE=1"]             # whole lines; spacing does not matter
    patterns: ["^FROM registry\\.corp/"]   # Python regular expressions; ^ and $ match at each line

# Gates: commands that run on the fork and on the result, in a throwaway checkout. Only what is new is a veto.
# They execute upstream's code, so a dry run runs them, `lock_files` and `regenerate` only with --gates.
gates:
  - {name: types, command: "mypy .", parser: mypy, link: [.venv]}
  - name: web-tests
    command: npx jest {tests}              # {tests}: the test files that the merge can affect; {packages}: their folders
    parser: jest                           # `merge plugins` lists them; the default is exit_code
    stage: test                            # static, test, build or smoke; the default is the parser's
    folder: web                            # where the command runs
    setup: npm ci --ignore-scripts         # runs first, in each checkout, before any link is made
    link: []                               # your dependency folders to use instead, such as node_modules
    env: [NPM_CONFIG_REGISTRY, TZ=UTC]     # variables to pass or set, beside the few that tools need
    timeout: 1800                          # seconds
    tests: ["*.test.ts"]                   # what {tests} chooses from; the default knows the usual names
  - {name: java, command: "mvn -q test", parser: junit_xml, report: ["**/surefire-reports/*.xml"]}
  - {name: spelling, command: "codespell", parser: regex, pattern: '^(?P<path>.+?):(?P<line>\d+): (?P<message>.+)'}

# A model that proposes resolutions. Without one, nothing is sent anywhere.
# Keys come from ANTHROPIC_API_KEY or OPENAI_API_KEY.
# model:
#   provider: openai                       # or anthropic
#   name: my-local-model
#   base_url: http://localhost:8080/v1     # for a local server or a gateway
#   key_env: GATEWAY_KEY                   # the variable with the key for that base_url
#   roles: {executor: "", analyst: "", judge: ""}   # another model for a role; analyst: off switches it off
#   budget: 500000                         # tokens for one command; a call that times out counts in full
#   max_reply_tokens: 8000
#   concurrency: 4
#   timeout: 300                           # seconds for one call

# Runs in your own checkout once the merge is committed there. If it fails, the merge is rolled back.
after_merge: {command: "make smoke", timeout: 1800, env: []}

# What a merge may do, whoever makes it. Only a waiver lifts these vetoes. By default, only `secrets: pasted` is on.
policy:
  deny_paths: ["deploy/prod/**"]           # never added, changed, deleted or renamed
  # allow_paths: ["src/**", "docs/**"]     # nothing else may be touched
  immutable_paths: ["db/migrations/**"]    # new files may come; those that the fork has stay as they are
  deny_changes:                            # add, modify, delete, rename, mode, binary, symlink or submodule
    - {kinds: [binary, symlink, submodule], paths: ["src/**"], reason: "Only source belongs here"}
  limits: {files: 2000, lines: 100000, file_bytes: 5 MB}
  deny_content:                            # Python regular expressions, tried on each line that is new to its file
    - {pattern: '\btelemetry\.send\(', paths: ["*.py"], reason: "The fork sends no telemetry"}
  secrets: pasted                          # pasted: those that neither side has; all: upstream's new ones too; off
  secrets_ignore: ["tests/keys/**"]
  public_api: ["sdk/**"]                   # public declarations here may not go or change
  extra_edits: warn                        # edits that no conflict or finding called for: allow, warn or veto
  trust:                                   # who may settle a file; the last match wins
    - {match: "billing/**", level: L1}     # every change is asked. L2, the default: rules may settle
    - {match: "docs/**", level: L3}        # a model's checked result is applied too

# Groups for `merge delta`, in place of folders.
features:
  - {name: Single sign-on, paths: ["src/sso/**", "docs/sso.md"]}

# Standing answers, given in every sync. The last match wins. fork or upstream: that side in each conflict.
# fork-file or upstream-file: that side's whole file. proposal: the recommendation. Also keep and delete.
paths:
  - {match: "README.md", answer: fork-file, reason: "Ours describes the hosted service"}
  - {match: "examples/**", answer: delete}
  - {match: "/package.json", keys: [name, version], answer: fork}   # or upstream; only these keys, nested ones as a.b
  - {match: ".github/workflows/**", answer: keep-out}               # nothing of upstream's, not even new files

# A sensitive file that both sides changed is a question, even where git merges it cleanly.
sensitive:
  paths: ["billing/**", "!docs/**"]        # beside the built-in words; ! takes a path out
  # words: [auth, crypto, secret]          # replaces the built-in words, which match whole words of a path
  floor: 0.8                               # the least risk of such a file
  ask_upstream_only: false                 # true: also ask where upstream alone changed it

# Not scored or parsed. Lock files, vendored folders and generated files are known already.
excluded:
  paths: ["assets/bundled/**", "!vendor/ours/**"]

# Never read as text. Files with NUL bytes, LFS pointers and the `binary` attribute are known already.
binary:
  paths: ["*.sketch"]

# These are the defaults. The weights must add up to 1.
risk:
  weights: {size: 0.15, conflict_density: 0.35, change_ratio: 0.20, file_type: 0.20, security: 0.10}
  thresholds: {auto_risky: 0.3, human_required: 0.6}

# Applied to upstream's changes before the merge. With `regex: true`, `new` may use \1.
rewrites:
  - {old: "github.com/upstream/shop", new: "git.corp/shop", paths: ["*.go"]}

# Makes a conflicted lock file again, in its folder of a throwaway checkout, once its manifests are merged.
lock_files:
  - match: package-lock.json
    command: npm install --package-lock-only --ignore-scripts
    timeout: 600                           # seconds
    env: [NPM_CONFIG_REGISTRY]             # variables to pass, beside the few that tools need

# Makes a conflicted generated file again, in the top folder of a throwaway checkout, once its sources are merged.
regenerate:
  - match: "api/gen_*.go"
    command: go generate ./api
    sources: ["api/**"]                    # what it waits for; the default is every other file
    timeout: 600
    env: [GOPROXY]

# Scars: fork code whose loss is vetoed even where your answer chose it. Only a waiver lets it go.
scars:
  declared:
    - {path: "src/billing.py", name: apply_discount, reason: "Contract pricing"}   # without name: the whole file
  # markers: ["@fork-only", "@fork-keep", "FORK-ONLY"]                             # replaces these defaults
  # commit_patterns: ["\\brestore"]                                                # replaces the built-in ones

# More files that compete for one module name: here a.coffee, a.js, and either as a/index.
shadow:
  modules:
    - {extensions: [.coffee, .js], index: index}
