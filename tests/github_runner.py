"""A stand-in for GitHub, which runs the shell steps of the action and the example workflows on local repositories."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml
from support import ROOT, Fork

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
FILES = sorted((ROOT / "examples" / "workflows").glob("*.yml"))
WORKFLOWS = {path.stem: yaml.safe_load(path.read_text()) for path in FILES}
JOBS = [job for workflow in WORKFLOWS.values() for job in workflow["jobs"].values()]
PLACEHOLDER = "YOUR-ORG/YOUR-COPY-OF-MERGE@YOUR-PINNED-COMMIT"
BRANCH = "sync/main"

GH = """
import json, os, pathlib, subprocess, sys
kind, verb, *rest = sys.argv[1:]
assert os.environ["GH_TOKEN"] and os.environ["GH_REPO"]
path = pathlib.Path(__file__).with_name("state.json")
state = json.loads(path.read_text())
option = lambda name: rest[rest.index(name) + 1]
state["calls"].append(f"{kind} {verb}")
if verb in ("list", "view"):
    assert kind != "issue" or state["repo"]["hasIssuesEnabled"]
    subprocess.run(["jq", "-r", option("--jq")], input=json.dumps(state[kind]), text=True, check=True)
elif kind != "label":
    if verb == "create":
        state[kind].append({"number": len(state["calls"]), "isCrossRepository": False, "args": rest})
    [item] = state[kind][-1:] if verb == "create" else [i for i in state[kind] if i["number"] == int(rest[0])]
    if verb == "close":
        state[kind].remove(item)
    else:
        item["body"] = pathlib.Path(option("--body-file")).read_text()
        assert len(item["body"]) <= 65536
path.write_text(json.dumps(state))
"""


def evaluate(expression, context):
    """As much of GitHub's expression language as the files use. A missing name is empty, as it is there."""
    words = {"&&": " and ", "||": " or ", "!": " not ", "!=": "!="}

    def translate(match):
        token = match[0]
        return token if token[0] == "'" else words.get(token) or repr(context.get(token, ""))

    return eval(re.sub(r"'[^']*'|&&|\|\||!=?|[a-z][\w.-]*(?:\(\))?", translate, expression))


def expand(value, context):
    text = json.dumps(value) if isinstance(value, bool) else str(value)
    return re.sub(r"\$\{\{(.*?)\}\}", lambda match: str(evaluate(match[1].strip(), context)), text)


def expand_all(values, context, prefix=""):
    return {prefix + name: expand(value, context) for name, value in values.items()}


class Job:
    """Runs `run:` steps as GitHub's runner does, and stands in for the actions that GitHub publishes."""

    def __init__(self, host, context):
        self.host, self.context, self.failed = host, context, False
        folder = Path(tempfile.mkdtemp(dir=host.folder))
        self.workspace, self.temp, self.home = (folder / name for name in ("work space", "temp", "home"))
        for path in self.workspace, self.temp, self.home:
            path.mkdir()
        self.context["runner.temp"] = str(self.temp)

    def run(self, steps, env, context):
        context = context | expand_all(env, context, "env.")
        failed = False
        for step in steps:
            condition = step.get("if", "success()").removeprefix("${{").removesuffix("}}").strip()
            if (failed and "()" not in condition) or not evaluate(condition, context | {"success()": not failed}):
                continue
            step_env = env | expand_all(step.get("env", {}), context)
            inputs = expand_all(step.get("with", {}), context)
            if step.get("id") == "install" and not self.host.installs:
                status, outputs = 0, {"python": sys.executable}
            elif "run" in step:
                status, outputs = self.shell(step["run"], step_env, expand(step.get("working-directory", "."), context))
            elif step["uses"] == PLACEHOLDER:
                status, outputs = self.action(inputs, step_env)
            else:
                status, outputs = 0, getattr(self, re.split("[/@]", step["uses"])[1].replace("-", "_"))(inputs) or {}
            context |= {f"steps.{step.get('id')}.outputs.{name}": value for name, value in outputs.items()}
            failed |= bool(status)
        return failed, context

    def shell(self, script, env, folder):
        output = self.temp / "output"
        output.write_text("")
        given = {
            "HOME": str(self.home),
            "PATH": f"{self.host.folder}{os.pathsep}{os.environ['PATH']}",
            "GITHUB_ACTIONS": "true",
            "GITHUB_ACTION_PATH": str(self.host.folder / "action"),
            "GITHUB_OUTPUT": str(output),
            "GITHUB_REF_NAME": self.context["github.ref_name"],
            "GITHUB_SHA": self.context["github.sha"],
            "GITHUB_STEP_SUMMARY": str(self.host.summary),
            "RUNNER_TEMP": str(self.temp),
        }
        command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script]
        done = subprocess.run(
            command, cwd=self.workspace / folder, env=os.environ | given | env, capture_output=True, text=True
        )
        self.host.log += done.stdout + done.stderr
        print(done.stdout, done.stderr)
        return done.returncode, dict(line.split("=", 1) for line in output.read_text().splitlines())

    def action(self, inputs, env):
        inputs = {name: spec.get("default", "") for name, spec in ACTION["inputs"].items()} | inputs | self.host.inputs
        context = self.context | {f"inputs.{name}": value for name, value in inputs.items()}
        failed, context = self.run(ACTION["runs"]["steps"], env, context)
        self.host.outputs = {name: expand(spec["value"], context) for name, spec in ACTION["outputs"].items()}
        return failed, self.host.outputs

    def setup_python(self, inputs):
        return {"python-path": sys.executable}

    def checkout(self, inputs):
        git = Fork(self.workspace).git
        git("init", "-q")
        git("remote", "add", "origin", self.host.origin.path.as_uri())
        depth = ["--depth=1"] * (inputs.get("fetch-depth") != "0" or self.host.shallow)
        git("fetch", "-q", *depth, "origin", "+refs/heads/*:refs/remotes/origin/*", self.context["github.sha"])
        place = ["-B", self.context["github.ref_name"]] if self.context["github.ref_name"] else ["--detach"]
        git("checkout", "-q", *place, self.context["github.sha"])

    def upload_artifact(self, inputs):
        shutil.rmtree(self.host.folder / inputs["name"], ignore_errors=True)
        shutil.copytree(inputs["path"].splitlines()[0], self.host.folder / inputs["name"])

    def download_artifact(self, inputs):
        self.host.before_download()
        shutil.copytree(self.host.folder / inputs["name"], inputs["path"])


class Host:
    """GitHub, as two bare repositories and a `gh` that keeps its state in a file. `fork` is a person's clone."""

    def __init__(self, folder, fork):
        self.folder, self.fork, self.summary = folder, fork, folder / "summary.md"
        self.origin, self.upstream = Fork(folder / "origin.git"), Fork(folder / "upstream.git")
        self.inputs, self.installs, self.shallow, self.before_download = {}, False, False, lambda: None
        for bare in self.origin, self.upstream:
            bare.path.mkdir(parents=True)
            bare.git("init", "-q", "--bare", "-b", "main")
        (folder / "gh").write_text(f"#!{sys.executable} -S{GH}")
        (folder / "gh").chmod(0o755)
        (folder / "state.json").write_text("{}")
        self.set(calls=[], pr=[], issue=[], repo={"hasIssuesEnabled": True})

    def get(self, key):
        return json.loads((self.folder / "state.json").read_text())[key]

    def set(self, **changes):
        path = self.folder / "state.json"
        path.write_text(json.dumps(json.loads(path.read_text()) | changes))

    @property
    def writes(self):
        return [call for call in self.get("calls") if call.split()[1] not in ("list", "view")]

    @property
    def branches(self):
        return dict(
            line.split() for line in self.origin.git("branch", "--format=%(refname:short) %(objectname)").splitlines()
        )

    def push(self, *refspecs):
        self.fork.git("push", "-qf", self.origin.path, *refspecs)

    def workflow(self, name, sha, branch, env=(), event=()):
        """Whether the run succeeds."""
        self.log = ""
        self.summary.write_text("")
        self.set(calls=[])
        context = {"github.sha": sha, "github.ref_name": branch, "github.repository": "us/fork", "github.token": "t"}
        context |= dict(event)
        for job_id, spec in WORKFLOWS[name]["jobs"].items():
            job = Job(self, dict(context))
            job_env = WORKFLOWS[name].get("env", {}) | dict(env) | expand_all(spec.get("env", {}), context)
            failed, after = job.run(spec["steps"], job_env, job.context)
            if failed:
                return False
            context |= expand_all(spec.get("outputs", {}), after, f"needs.{job_id}.outputs.")
        return True

    def sync(self, branch="main", theirs="main"):
        self.push(f"main:refs/heads/{branch}")
        self.fork.git("push", "-qf", self.upstream.path, f"upstream:refs/heads/{theirs}")
        env = {"UPSTREAM_URL": str(self.upstream.path), "UPSTREAM_BRANCH": theirs}
        return self.workflow("sync", self.branches[branch], branch, env)

    def verify(self, head, queued=False):
        git, base = self.fork.git, self.fork.git("rev-parse", "main")
        subject = "Merge pull request #1 from us/topic" if queued else f"Merge {head} into {base}"
        trial = git("commit-tree", git("merge-tree", "--write-tree", base, head), "-p", base, "-p", head, "-m", subject)
        self.push("main", f"{trial}:refs/pull/1/merge")
        git("push", "-qf", self.upstream.path, "upstream:refs/heads/main")
        event = {"github.event.merge_group.base_sha": base} if queued else {}
        return self.workflow("verify", trial, "", {"UPSTREAM_URL": str(self.upstream.path)}, event)

    def work_on_sync_branch(self, *options):
        self.fork.git("fetch", "-q", self.origin.path, BRANCH)
        self.fork.git("checkout", "-q", "FETCH_HEAD")
        self.fork.write({"app.py": self.fork.read("app.py") + "fixed = 1\n"})
        self.fork.git("commit", "-qam", "Fix", *options)
        self.push(f"HEAD:refs/heads/{BRANCH}")
        fixed = self.fork.head
        self.fork.git("checkout", "-q", "main")
        return fixed
