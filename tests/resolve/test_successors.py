"""An edit follows code that the other side both moved and changed."""

FILLER = "".join(f"def step_{n}(job):\n    return job.run({n}) + {n}\n\n\n" for n in range(6))
EXPORT = """def export(table, tenant):
    check_access(table, "export")
    rows = load_rows(table)
    write_report(rows, "report.csv")
    return len(rows)


"""
WITH_TENANT = EXPORT.replace("load_rows(table)", "load_rows(table, tenant)")
WRAPPED = EXPORT.replace("load_rows(table)", "sorted(load_rows(table))").replace("len(rows)", "count_unique(rows)")
BOTH = WRAPPED.replace("load_rows(table)", "load_rows(table, tenant)")


def test_an_argument_follows_a_function_that_moved_down_and_changed(fork):
    fork.one_file("a.py", EXPORT + FILLER, WITH_TENANT + FILLER, FILLER + WRAPPED)
    assert fork.run("upstream").status == 0
    assert fork.read("a.py") == FILLER + BOTH


def test_an_argument_follows_a_function_to_another_file(fork):
    fork.build({"a.py": EXPORT + FILLER}, {"a.py": WITH_TENANT + FILLER}, {"a.py": FILLER, "reports.py": WRAPPED})
    assert fork.run("upstream").status == 0
    assert (fork.read("a.py"), fork.read("reports.py")) == (FILLER, BOTH)


def test_a_field_follows_a_type_that_moved_and_gained_a_comment(fork):
    rest = "".join(f"\nfunc step{n}(job Job) int {{\n\treturn job.Run({n})\n}}\n" for n in range(6))
    options = "\ntype Options struct {\n\tRetries map[string]int\n\tTimeout time.Duration\n\tVerbose func() bool\n}\n"
    ours = options.replace("\tVerbose", "\tTenants []string\n\tVerbose")
    theirs = options.replace("map[string]int", "map[string]int // by host")
    fork.one_file("a.go", f"package a\n{options}{rest}", f"package a\n{ours}{rest}", f"package a\n{rest}{theirs}")
    assert fork.run("upstream").status == 0
    assert fork.read("a.go").endswith(theirs.replace("\tVerbose", "\tTenants []string\n\tVerbose"))


def test_an_edit_to_a_call_that_was_replaced_as_it_moved_is_a_question(fork):
    replaced = EXPORT.replace("load_rows(table)", "query(table)")
    fork.one_file("a.py", EXPORT + FILLER, WITH_TENANT + FILLER, FILLER + replaced)
    assert fork.plan().questions == {"a.py"}


def test_an_edit_does_not_go_to_like_code_that_was_there_before(fork):
    base = {"a.py": EXPORT + FILLER, "reports.py": WRAPPED}
    fork.build(base, {"a.py": WITH_TENANT + FILLER}, {"a.py": FILLER, "reports.py": WRAPPED + "LIMIT = 5\n"})
    assert fork.plan().files["a.py"]["recommended"] is None
