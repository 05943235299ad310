# ruff: noqa: E501
import pytest
from support import clean, lines

GO_MOD = {"go.mod": "module example.com/app\n"}
JAVA = "package app.lib;\n\npublic class Mail {\n    public static void send(%s) {}\n}\n"
TSCONFIG = {
    "tsconfig.json": '{\n  // aliases\n  "compilerOptions": {"baseUrl": ".", "paths": {"@/*": ["src/*"],}}\n}\n'
}
REQUEST = (
    "class Request {\n    /** Wraps the runner. */\n    static Request %s(Runner runner) { return of(runner); }\n}\n"
)
SEND, SEND_MORE, POST = "pub fn send(to: u8) {}\n", "pub fn send(to: u8, body: u8) {}\n", "pub fn post(to: u8) {}\n"
CRATES = {
    "Cargo.toml": '[workspace.dependencies]\npost-office = { package = "mail", path = "mail" }\n',
    "mail/Cargo.toml": '[package]\nauthors = ["a"]\nname = "mail"\n',
    "mail/src/lib.rs": "pub mod smtp;\npub use smtp::*;\n",
    "common/Cargo.toml": '[package]\nname = "app-common"\n\n[lib]\nname = "common"\npath = "common.rs"\n',
    "common/common.rs": "pub use mail as letters;\n",
    "app/Cargo.toml": '[package]\nname = "app"\n\n[dependencies]\npost-office.workspace = true\n',
    "app/src/lib.rs": "use common::letters::*;\nuse std::io::prelude::*;\nmod own;\n",
}


def across_crates(new, text, others=()):
    return "mail/src/smtp.rs", SEND, new, "app/src/own.rs", text, CRATES | dict(others)


# The file with the interface, its old and new text, the file that uses it, that file's text, and other files.
STALE = {
    "python: a required parameter": ("lib.py", "def send(to):\n    pass\n", "def send(to, body):\n    pass\n", "own.py", "from lib import send\n\nsend(1)\n", {}),
    "python: a parameter on its own line": ("lib.py", "def send(\n    to,\n):\n    pass\n", "def send(\n    to,\n    body,\n):\n    pass\n", "own.py", "import lib\n\nlib.send(1)\n", {}),
    "python: a removed keyword": ("lib.py", "def send(to, cc=None):\n    pass\n", "def send(to):\n    pass\n", "own.py", "from lib import send as post\n\npost(1, cc=2)\n", {}),
    "python: arguments shift": ("lib.py", "def send(to, cc, body, x=0):\n    pass\n", "def send(to, body, x=0):\n    pass\n", "own.py", "from lib import send\n\nsend(1, 2, 3)\n", {}),
    "python: renamed": ("lib.py", "def send(to):\n    pass\n", "def post(to):\n    pass\n", "own.py", "from lib import send\n", {}),
    "python: through a package": ("p/lib.py", "def send(to):\n    pass\n", "def send(to, body):\n    pass\n", "own.py", "from p import send\n\nsend(1)\n", {"p/__init__.py": "from .lib import *\n"}),
    "python: a constructor": ("lib.py", "class Mail:\n    def __init__(self):\n        pass\n", "class Mail:\n    def __init__(self, to):\n        pass\n", "own.py", "from lib import Mail\n\nMail()\n", {}),
    "python: a typed receiver": ("lib.py", "class Mail:\n    def send(self):\n        pass\n", "class Mail:\n    def post(self):\n        pass\n", "own.py", "from lib import Mail\n\ndef f(mail: Mail):\n    mail.send()\n", {}),
    "python: an inherited method": ("lib.py", "class Mail:\n    def send(self):\n        pass\n", "class Mail:\n    def send(self, to):\n        pass\n", "own.py", "import lib\n\nclass Own(lib.Mail):\n    def f(self):\n        self.send()\n", {}),
    "python: an override": ("lib.py", "class Mail:\n    def send(self):\n        pass\n", "class Mail:\n    def send(self, to):\n        pass\n", "own.py", "from lib import Mail\n\nclass Own(Mail):\n    def send(self):\n        pass\n", {}),
    "python: now async": ("lib.py", "def send():\n    pass\n", "async def send():\n    pass\n", "own.py", "from lib import send\n\nsend()\n", {}),
    "python: a dataclass": ("lib.py", "@dataclass\nclass Mail:\n    to: str\n", "@dataclass\nclass Mail:\n    to: str\n    body: str\n", "own.py", "from lib import Mail\n\nMail(1)\n", {}),
    "python: an enum member": ("lib.py", "class Kind(Enum):\n    OLD = 1\n", "class Kind(Enum):\n    NEW = 1\n", "own.py", "from lib import Kind\n\nx = Kind.OLD\n", {}),
    "typescript: super": ("lib.ts", "export class Mail {\n  constructor() {}\n}\n", "export class Mail {\n  constructor(to: string) {}\n}\n", "own.ts", 'import { Mail } from "./lib";\nclass Own extends Mail {\n  constructor() { super(); }\n}\n', {}),
    "ruby: new": ("mail.rb", "class Mail\n  def initialize\n  end\nend\n", "class Mail\n  def initialize(to)\n  end\nend\n", "own.rb", "Mail.new\n", {}),
    "c: a macro": ("lib.h", "#define SEND(a) (a)\n", "#define SEND(a, b) (a)\n", "own.c", "int f(void) { return SEND(1); }\n", {}),
    "typescript: by a path alias": ("src/lib.ts", "export function send(to: string) {}\n", "export function send(to: string, body: string) {}\n", "src/a/own.ts", 'import { send } from "@/lib";\nsend("a");\n', TSCONFIG),
    "typescript: through a barrel": ("p/lib.ts", "export const send = (to: string) => 1;\n", "export const send = (to: string, body: string) => 1;\n", "own.ts", 'import * as p from "./p";\np.send("a");\n', {"p/index.ts": 'export * from "./lib.js";\n'}),
    "typescript: no longer exported": ("lib.ts", "export function send() {}\nexport const a = 1;\n", "function send() {}\nexport const a = 1;\n", "own.ts", 'import { send } from "./lib";\n', {}),
    "typescript: a default export": ("lib.ts", "export default function send() {}\n", "export default function send(to: string) {}\n", "own.ts", 'import post from "./lib";\npost();\n', {}),
    "typescript: an interface": ("lib.ts", "export interface Mail {\n  send(): void;\n}\n", "export interface Mail {\n  send(to: string): void;\n}\n", "own.ts", 'import { Mail } from "./lib";\nclass Own implements Mail {\n  send() {}\n}\n', {}),
    "javascript: require": ("lib.js", "function send(to) {}\nmodule.exports = { send };\n", "function send(to, body) {}\nmodule.exports = { send };\n", "own.js", 'const { send } = require("./lib");\nsend(1);\n', {}),
    "vue": ("lib.ts", "export function send() {}\n", "export function send(to: string) {}\n", "own.vue", '<script setup lang="ts">\nimport { send } from "./lib";\nsend();\n</script>\n', {}),
    "go: another package": ("lib/a.go", "package lib\n\nfunc Send(to string) {}\n", "package lib\n\nfunc Send(to, body string) {}\n", "own.go", 'package main\n\nimport mail "example.com/app/lib"\n\nfunc f() { mail.Send("a") }\n', GO_MOD),
    "go: the same package": ("a.go", "package a\n\nfunc send() {}\n", "package a\n\nfunc post() {}\n", "own.go", "package a\n\nfunc f() { send() }\n", {}),
    "go: a method": ("a.go", "package a\n\ntype Mail struct{}\n\nfunc (m *Mail) Send() {}\n", "package a\n\ntype Mail struct{}\n\nfunc (m *Mail) Send(to string) {}\n", "own.go", "package a\n\nfunc f(m *Mail) { m.Send() }\n", {}),
    "go: one more result": ("a.go", "package a\n\nfunc send() int { return 1 }\n", "package a\n\nfunc send() (int, error) { return 1, nil }\n", "own.go", "package a\n\nfunc f() {\n\tn := send()\n}\n", {}),
    "go: an interface": ("a.go", "package a\n\ntype Mail interface {\n\tSend() int\n}\n", "package a\n\ntype Mail interface {\n\tSend() error\n}\n", "own.go", "package a\n\nvar _ Mail = Own{}\n\ntype Own struct{}\n\nfunc (o Own) Send() int { return 1 }\n", {}),
    "rust: a use": ("src/mail.rs", "pub fn send(to: u8) {}\n", "pub fn send(to: u8, body: u8) {}\n", "src/own.rs", "use crate::{mail::{send}};\nfn f() { send(1); }\n", {"src/lib.rs": "mod mail;\n"}),
    "rust: a path": ("src/mail.rs", "pub fn send() {}\n", "pub fn post() {}\n", "src/own.rs", "fn f() { super::mail::send(); }\n", {"src/lib.rs": "mod mail;\n"}),
    "rust: a trait": ("src/mail.rs", "pub trait Mail {\n    fn send(&self);\n}\n", "pub trait Mail {\n    fn send(&self, to: u8);\n}\n", "src/own.rs", "use crate::mail::Mail;\nstruct Own;\nimpl Mail for Own {\n    fn send(&self) {}\n}\n", {"src/lib.rs": "mod mail;\n"}),
    "rust: another crate": across_crates(SEND_MORE, "fn f() { mail::smtp::send(1); }\n"),
    "rust: a renamed crate": across_crates(SEND_MORE, "use post_office::send;\nfn f() { send(1); }\n"),
    "rust: a crate that another passes on": across_crates(POST, "use common::letters::smtp::send;\n"),
    "rust: a path through such a crate": across_crates(POST, "fn f() { common::letters::send(1); }\n"),
    "rust: a use of a used module": across_crates(POST, "use mail::smtp;\nuse smtp::send;\n"),
    "rust: the root's private glob": across_crates(POST, "use crate::send;\n"),
    "rust: hidden behind a private glob": across_crates("use crate::relay::*;\n", "use mail::smtp::send;\n", {"mail/src/relay.rs": SEND}),
    "rust: within a macro": across_crates(SEND_MORE, "use mail::send;\ncase!(one, || {\n    let n = send(max(1, 2),);\n});\n"),
    "java: a static method named as its parameter": ("Request.java", REQUEST % "runner", REQUEST % "wrap", "Own.java", "class Own {\n    void f() { Request.runner(null); }\n}\n", {}),
    "typescript: in a method of the same name": ("lib.ts", "export function send() {}\n", "export function send(to: string) {}\n", "own.ts", 'import { send } from "./lib";\nfunction f() {\n  return {\n    send() { return send(); },\n  };\n}\n', {}),
    "java: a static call": ("app/lib/Mail.java", JAVA % "", JAVA % "String to", "app/Own.java", "package app;\n\nimport app.lib.Mail;\n\nclass Own {\n    void f() { Mail.send(); }\n}\n", {}),
    "java: an interface": ("Mail.java", "interface Mail {\n    void send(int to);\n}\n", "interface Mail {\n    void send(String to);\n}\n", "Own.java", "class Own implements Mail {\n    public void send(int to) {}\n}\n", {}),
    "kotlin": ("app/lib/a.kt", "package app.lib\n\nfun send(to: Int) {\n}\n", "package app.lib\n\nfun send(to: Int, body: Int) {\n}\n", "app/own.kt", "package app\n\nimport app.lib.send\n\nfun f() {\n    send(to = 1)\n}\n", {}),
    "c": ("lib.h", "void send(int to);\n", "void send(int to, const char *body);\n", "own.c", '#include "lib.h"\nvoid f(void) { send(1); }\n', {}),
    "c++: a method": ("lib.h", "class Mail {\n public:\n  void send();\n};\n", "class Mail {\n public:\n  void send(int to);\n};\n", "own.cpp", '#include "lib.h"\nvoid f(Mail &mail) { mail.send(); }\n', {}),
    "c#": ("Mail.cs", "class Mail {\n    public static void Send() {}\n}\n", "class Mail {\n    public static void Send(int to) {}\n}\n", "Own.cs", "class Own {\n    void F() { Mail.Send(); }\n}\n", {}),
    "ruby": ("mail.rb", "class Mail\n  def self.deliver(to)\n  end\nend\n", "class Mail\n  def self.deliver(to, body:)\n  end\nend\n", "own.rb", "Mail.deliver 1\n", {}),
    "php": ("Mail.php", "<?php\nnamespace App;\nclass Mail {\n    static function send() {}\n}\n", "<?php\nnamespace App;\nclass Mail {\n    static function send($to) {}\n}\n", "own.php", "<?php\nuse App\\Mail;\nMail::send();\n", {}),
    "swift": ("lib.swift", "func send(to: Int) {}\n", "func send(to: Int, body: Int) {}\n", "own.swift", "func f() {\n    send(to: 1)\n}\n", {}),
    "bash": ("lib.sh", "send_mail() {\n  :\n}\n", "post_mail() {\n  :\n}\n", "own.sh", ". ./lib.sh\nsend_mail a\n", {}),
}  # fmt: skip

FITTING = {
    "an optional parameter": ("lib.py", "def send(to):\n    pass\n", "def send(to, cc=None):\n    pass\n", "own.py", "from lib import send\n\nsend(1)\n", {}),
    "a renamed parameter": ("lib.py", "def send(to):\n    pass\n", "def send(address):\n    pass\n", "own.py", "from lib import send\n\nsend(1)\n", {}),
    "unpacked arguments": ("lib.py", "def send(to):\n    pass\n", "def send(to, cc):\n    pass\n", "own.py", "from lib import send\n\nsend(*pair)\n", {}),
    "a namesake": ("lib.py", "def send(to):\n    pass\n", "def send(to, cc):\n    pass\n", "own.py", "from other import send\n\nsend(1)\n", {"other.py": "def send(to):\n    pass\n"}),
    "a local namesake": ("lib.py", "def send(to):\n    pass\n", "def post(to):\n    pass\n", "own.py", "from lib import *\n\ndef f(send):\n    send(1)\n", {}),
    "a call that never fitted": ("lib.py", "def send(to):\n    pass\n", "def send(to, cc):\n    pass\n", "own.py", "from lib import send\n\nsend()\n", {}),
    "moved and passed on": ("lib.py", "def send(to):\n    pass\n", "from other import send\n", "own.py", "from lib import send\n\nsend(1)\n", {"other.py": "def send(to):\n    pass\n"}),
    "a name in a string": ("lib.py", "def send(to):\n    pass\n", "def post(to):\n    pass\n", "own.py", "import lib\n\nprint('lib.send(1)')  # lib.send(1)\n", {}),
    "an overload": ("app/lib/Mail.java", JAVA % "", JAVA % "int to) {}\n    public static void send(", "app/lib/Own.java", "package app.lib;\nclass Own {\n    void f() { Mail.send(); }\n}\n", {}),
    "an optional parameter in typescript": ("lib.ts", "export function send() {}\n", "export function send(to?: string, ...more: string[]) {}\n", "own.ts", 'import { send } from "./lib";\nsend();\n', {}),
    "a local function in typescript": ("lib.ts", "export function send() {}\n", "export function send(to: string) {}\n", "own.ts", 'import { send } from "./lib";\nfunction f({ send }) {\n  return { go() { send(); } };\n}\n', {}),
    "a crate of the same name": across_crates(POST, "use mail::send;\n", {"app/Cargo.toml": '[dependencies]\nmail = { path = "../copy" }\n', "copy/Cargo.toml": "broken [", "copy/src/lib.rs": SEND}),
    "a closure within a macro": across_crates(SEND_MORE, "use mail::send;\ncase!({\n    let send = |to| to;\n    send(1);\n});\n"),
    "a declaration within a macro": across_crates(SEND_MORE, "use mail::send;\ncontract! { function send(uint8); }\n"),
    "a closure's commas within a macro": ("src/mail.rs", "pub fn send(a: F, b: u8) {}\n", "pub fn send(a: F) {}\n", "src/own.rs", "use crate::mail::send;\ncase!(send(|a, b| a));\n", {"src/lib.rs": "mod mail;\n"}),
    "a record's accessor": ("Mail.java", "class Mail {\n    public int to() { return 1; }\n}\n", "record Mail(int to) {}\n", "Own.java", "class Own {\n    int f(Mail mail) { return mail.to(); }\n}\n", {}),
    "a method of every object": ("Mail.java", "class Mail {\n    public int clone() { return 1; }\n}\n", "class Mail {\n}\n", "Own.java", "class Own {\n    int f(Mail mail) { return mail.clone(); }\n}\n", {}),
    "a variadic parameter in go": ("a.go", "package a\n\nfunc send() {}\n", "package a\n\nfunc send(to ...int) {}\n", "own.go", "package a\n\nfunc f() { send() }\n", {}),
}  # fmt: skip


def plan(fork, case, *, reverse=False):
    home, old, new, user, text, others = case
    sides = ({user: text}, {home: new})
    return fork.build({home: old, **others}, *(sides[::-1] if reverse else sides)).plan()


@pytest.mark.parametrize("case", STALE)
def test_a_stale_use_is_a_veto_in_the_users_file(fork, case):
    vetoes = plan(fork, STALE[case]).vetoes
    assert [(veto["scanner"], veto["path"]) for veto in vetoes] == [("reverse_impact", STALE[case][3])]


@pytest.mark.parametrize("case", FITTING)
def test_a_use_that_fits_is_no_finding(fork, case):
    assert plan(fork, FITTING[case]).report["findings"] == []


def test_the_finding_has_both_signatures_and_the_commit_in_either_direction(fork):
    result = plan(fork, STALE["python: a required parameter"], reverse=True)
    [veto] = result.vetoes
    assert all(part in veto["message"] for part in ("send(to)", "send(to, body)", "Fork work", "upstream's line"))
    assert (veto["line"], result.report["reach"][0]["users"]) == (3, ["own.py"])


@pytest.mark.parametrize(
    ("old", "new", "user", "text"),
    [
        ("p/lib.py", "p/core/lib.py", "own.py", "from p.lib import a_1\n"),
        ("lib.ts", "core/lib.ts", "own.ts", 'import "./lib";\n'),
        ("lib/a.go", "core/a.go", "own.go", 'package main\n\nimport "example.com/app/lib"\n'),
    ],
)
def test_a_moved_module(fork, old, new, user, text):
    fork.build({old: lines("a"), **GO_MOD}, {user: text}, {old: None, new: lines("a")})
    [veto] = fork.plan().vetoes
    assert (veto["path"], new in veto["message"]) == (user, True)


def test_a_function_that_moved_to_another_module(fork):
    send = "def send(to):\n    pass\n"
    fork.build(
        {"lib.py": lines("a") + send}, {"own.py": "from lib import send\n"}, {"lib.py": lines("a"), "mail.py": send}
    )
    assert [veto["path"] for veto in fork.plan().vetoes] == ["own.py"]


def test_a_rust_module_that_became_a_crate_and_is_passed_on(fork):
    base = {"mail/Cargo.toml": CRATES["mail/Cargo.toml"], "src/lib.rs": "pub mod mail;\n", "src/mail.rs": SEND}
    moved = {"src/lib.rs": "pub use mail;\n", "src/mail.rs": None, "mail/src/lib.rs": SEND}
    assert fork.build(base, {"src/own.rs": "use crate::mail::send;\n"}, moved).plan().report["findings"] == []


PADDING = "\n" * 5


@pytest.mark.parametrize(
    ("name", "base", "removed", "added"),
    [
        ("a.py", f"import os\nimport sys\n{PADDING}x = 1\n", "import os\n", "y = os.sep\n"),
        ("a.py", f"def f():\n    limit = 1\n{PADDING}    g()\n", "    limit = 1\n", "    h(limit)\n"),
        ("a.ts", f'import {{ a }} from "a";\n{PADDING}f();\n', 'import { a } from "a";\n', "a();\n"),
        ("a.go", f'package a\n\nimport "os"\n{PADDING}var x = 1\n', 'import "os"\n', "var y = os.Args\n"),
    ],
    ids=range(4),
)
def test_a_name_that_upstream_removed_from_the_same_file(fork, name, base, removed, added):
    [veto] = fork.one_file(name, base, base + added, base.replace(removed, "")).plan().vetoes
    assert (veto["scanner"], veto["line"]) == ("reverse_impact", base.count("\n"))


def test_a_name_removed_from_an_import_list_that_both_edited(fork):
    fork.one_file("a.py", "from m import a, bee\n", "from m import a, bee, c\n\nbee(c)\n", "from m import a, d\n")
    assert [veto["scanner"] for veto in fork.plan().vetoes] == ["reverse_impact"]


def test_a_match_by_name_alone_is_a_warning(fork):
    old, new = (f"class Mail:\n    def send_now({params}):\n        pass\n" for params in ("self", "self, to"))
    result = plan(fork, ("lib.py", old, new, "own.py", "def f(thing):\n    thing.send_now()\n", {}))
    assert (result.status, len(result.warnings)) == (0, 1)


def test_one_cause_with_many_call_sites_is_shown_once(fork):
    home, old, new, _, text, _ = STALE["python: a required parameter"]
    clean(fork, {home: old}, {f"own{n}.py": f"{text}# {n}\n" for n in range(50)}, {home: new})
    assert len(fork.plan().vetoes) == 50
    assert fork.run("upstream", "--dry-run").out.count("send(to, body)") == 1


def test_reach_goes_on_through_files_that_changed_too(fork):
    low, middle = "def low(%s):\n    pass\n", "import a\n\ndef middle(%s):\n    pass\n"
    fork.build(
        {"a.py": low % "", "b.py": middle % ""},
        {"b.py": middle % "y=1" + "\na.low()\n"},
        {"a.py": low % "x=1", "c.py": "from b import middle\n\nmiddle()\n"},
    )
    assert {"path": "a.py", "name": "low", "users": ["b.py"], "further": ["c.py"]} in fork.plan().report["reach"]
