"""Gates to suggest for Go, Rust, Maven, Gradle and CMake projects."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from merge_system.config.settings import Gate
from merge_system.onboard.project import Project
from merge_system.onboard.suggestions import SuggestedGate

GRADLE_MANIFESTS = ("settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts")

_SLOW_TESTS = "it builds the project and runs every test, which is slow."
_SLOW_BUILD = "a build from nothing is slow."


def go(project: Project) -> Iterator[SuggestedGate]:
    if not any(name.endswith(".go") for name in project.files):
        return
    off = "" if _has_go_modules(project) else "the modules are not downloaded. Run `go mod download`."
    yield SuggestedGate(Gate("go-vet", "go vet ./...", "go_build"), off)
    if any(name.endswith("_test.go") for name in project.files):
        yield SuggestedGate(Gate("go-test", "go test {packages}", "go_test", tests=("*_test.go",)), off)


def _has_go_modules(project: Project) -> bool:
    if project.has("vendor/modules.txt"):
        return True
    manifest = project.text("go.mod")
    home = os.environ.get("GOPATH", "").split(os.pathsep)[0] or Path.home() / "go"
    cache = os.environ.get("GOMODCACHE") or Path(home, "pkg/mod")
    replaced = re.findall(r"(\S+)(?: v\S+)? =>", manifest)
    direct = re.findall(r"^(?:require)?[ \t]+([\w./~-]{1,200}) (v[\w.+-]{1,99})\s*$", manifest, re.MULTILINE)
    # The cache writes a capital as `!` and the small letter.
    folders = (re.sub("[A-Z]", r"!\g<0>", f"{name}@{at}").lower() for name, at in direct if name not in replaced)
    return all(Path(cache, folder).is_dir() for folder in folders)


def rust(project: Project) -> Iterator[SuggestedGate]:
    manifest = project.toml("Cargo.toml")
    scope = " --workspace" if "workspace" in manifest else ""
    ready = (project.path / "target").is_dir() or not (scope or manifest.get("dependencies"))
    off = "" if ready else "the project has not been built here. See that `cargo check` works."
    yield SuggestedGate(Gate("cargo-check", f"cargo check{scope} --all-targets", "cargo_check", link=("target",)), off)
    tests = Gate("cargo-test", f"cargo test{scope}", "cargo_test", link=("target",))
    yield SuggestedGate(tests, _SLOW_TESTS)


def maven(project: Project) -> Iterator[SuggestedGate]:
    tool = "./mvnw" if project.has("mvnw") else "mvn"
    yield SuggestedGate(Gate("maven-compile", f"{tool} --batch-mode test-compile", "javac"), _SLOW_BUILD)
    reports = ("**/target/surefire-reports/TEST-*.xml",)
    command = f"{tool} --batch-mode test -Dmaven.test.failure.ignore"
    yield SuggestedGate(Gate("maven-test", command, "junit_xml", report=reports), _SLOW_TESTS)


def gradle(project: Project) -> Iterator[SuggestedGate]:
    # A daemon would outlive the checkout.
    tool = f"{'./gradlew' if project.has('gradlew') else 'gradle'} --no-daemon --continue"
    env = ("ANDROID_HOME",) if project.named("AndroidManifest.xml") else ()
    yield SuggestedGate(Gate("gradle-build", f"{tool} assemble", "javac", env=env), _SLOW_BUILD)
    reports = ("**/build/test-results/**/*.xml",)
    yield SuggestedGate(Gate("gradle-test", f"{tool} test", "junit_xml", env=env, report=reports), _SLOW_TESTS)


def cmake(project: Project) -> Iterator[SuggestedGate]:
    # Make must go on past an error, or an old one hides the new ones.
    gate = Gate("cmake", "cmake --build build -- -k", "gcc", setup="cmake -S . -B build -G 'Unix Makefiles'")
    yield SuggestedGate(gate, _SLOW_BUILD)
